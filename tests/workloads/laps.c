/*
 * laps CALLS LAPS: calls inside() and outside() in turn, CALLS times each. Each goes LAPS times
 * round the loop in go_round(), which on arm64 and POWER is exactly two instructions long.
 */
#include <stdlib.h>

void go_round(long laps);
void inside(long laps);
void outside(long laps);

void go_round(long laps)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, 1; b.gt 1b" : "+r"(laps) : : "cc");
#elif defined(__powerpc64__)
	__asm__ volatile("1: addic. %0, %0, -1; bgt 1b" : "+r"(laps) : : "cr0", "xer");
#else
	while (--laps > 0)
		;
#endif
}

void inside(long laps)
{
	go_round(laps);
}

void outside(long laps)
{
	go_round(laps);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	const long calls = strtol(argv[1], NULL, 10), laps = strtol(argv[2], NULL, 10);

	for (long i = 0; i < calls; i++) {
		inside(laps);
		outside(laps);
	}
	return 0;
}
