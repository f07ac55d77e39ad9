#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	HISTOGRAM_EXACT_MAX = 4096
};

struct histogram_bin {
	__int128 value;
	uint64_t count;
};

/*
 * How signed or unsigned 64-bit values are spread; start from { 0 }. Past HISTOGRAM_EXACT_MAX
 * distinct values, bins keep only a value's leading bits, which leaves its power of two alone.
 */
struct histogram {
	uint64_t number;
	__int128 sum, min, max;
	bool is_rounded;
	struct histogram_bin *bins; /* in rising order */
	size_t bin_count;
};

void histogram_deinit(struct histogram *histogram);
/* False without memory. */
bool histogram_add(struct histogram *histogram, __int128 value);
/* The least value that so many thousandths do not exceed; within 1% once rounded. Not if empty. */
__int128 histogram_percentile(const struct histogram *histogram, unsigned int thousandths);

static inline __int128 magnitude_of(__int128 value)
{
	return value < 0 ? -value : value;
}
