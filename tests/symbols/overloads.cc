namespace garden
{
template <typename Seed> struct Bed {
	static int sow(Seed seed)
	{
		return seed;
	}
};

template struct Bed<int>;

int water(int litres)
{
	return litres;
}

int water(double litres)
{
	return static_cast<int>(litres);
}
} // namespace garden
