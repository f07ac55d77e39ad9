#include "data/histogram.h"

#include "base/memory.h"
#include "data/power_histogram.h"

#include <string.h>

enum {
	/* The middle of a bin is then within 1/128 of all its values, and 7,551 bins hold any. */
	KEPT_BITS = 7
};

void histogram_deinit(struct histogram *histogram)
{
	free(histogram->bins);
	*histogram = (struct histogram){ 0 };
}

/* How many values share this one's bin once rounded. */
static uint64_t bin_width(__int128 value)
{
	return UINT64_C(1) << bit_length((uint64_t)magnitude_of(value) >> KEPT_BITS);
}

static __int128 round_towards_zero(__int128 value)
{
	const __int128 kept = (uint64_t)magnitude_of(value) & ~(bin_width(value) - 1);

	return value < 0 ? -kept : kept;
}

static void round_bins(struct histogram *histogram)
{
	struct histogram_bin *bins = histogram->bins;
	size_t count = 0;

	for (size_t i = 0; i < histogram->bin_count; i++) {
		const struct histogram_bin bin = { round_towards_zero(bins[i].value),
						   bins[i].count };

		if (count && bins[count - 1].value == bin.value)
			bins[count - 1].count += bin.count;
		else
			bins[count++] = bin;
	}
	histogram->bin_count = count;
	histogram->is_rounded = true;
}

/* The index of the first bin that is not below `value`. */
static size_t find_bin(const struct histogram *histogram, __int128 value)
{
	size_t first = 0;

	if (!histogram->bin_count)
		return 0;
	for (size_t count = histogram->bin_count; count > 1; count -= count / 2)
		first += (histogram->bins[first + count / 2 - 1].value < value) * (count / 2);
	return first + (histogram->bins[first].value < value);
}

static bool count_value(struct histogram *histogram, __int128 value)
{
	const size_t at = find_bin(histogram, value);

	if (at < histogram->bin_count && histogram->bins[at].value == value) {
		histogram->bins[at].count++;
		return true;
	}
	if (!ARRAY_PUSH(histogram->bins, histogram->bin_count))
		return false;
	memmove(&histogram->bins[at + 1], &histogram->bins[at],
		(histogram->bin_count - 1 - at) * sizeof(*histogram->bins));
	histogram->bins[at] = (struct histogram_bin){ value, 1 };
	return true;
}

bool histogram_add(struct histogram *histogram, __int128 value)
{
	if (!count_value(histogram, histogram->is_rounded ? round_towards_zero(value) : value))
		return false;
	if (!histogram->is_rounded && histogram->bin_count > HISTOGRAM_EXACT_MAX)
		round_bins(histogram);
	if (!histogram->number || value < histogram->min)
		histogram->min = value;
	if (!histogram->number || value > histogram->max)
		histogram->max = value;
	histogram->number++;
	histogram->sum += value;
	return true;
}

__int128 histogram_percentile(const struct histogram *histogram, unsigned int thousandths)
{
	const __int128 rank = ((__int128)histogram->number * thousandths + 999) / 1000;
	const struct histogram_bin *bin = histogram->bins;

	for (uint64_t seen = bin->count; seen < rank; seen += bin->count)
		bin++;
	if (!histogram->is_rounded)
		return bin->value;
	const __int128 half = bin_width(bin->value) / 2;
	const __int128 middle = bin->value + (bin->value < 0 ? -half : half);

	return middle < histogram->min	 ? histogram->min
	       : middle > histogram->max ? histogram->max
					 : middle;
}
