#pragma once

#include <stdint.h>

/* Bucket 0 counts the value 0, and bucket i the values from 2^(i-1) to 2^i - 1. */
struct power_histogram {
	uint64_t number, sum, buckets[65];
};

static inline unsigned int bit_length(uint64_t value)
{
	return value ? 64 - (unsigned int)__builtin_clzll(value) : 0;
}

/* A sum that no longer fits stays at UINT64_MAX. */
static inline void power_histogram_add(struct power_histogram *histogram, uint64_t value)
{
	histogram->number++;
	histogram->buckets[bit_length(value)]++;
	if (__builtin_add_overflow(histogram->sum, value, &histogram->sum))
		histogram->sum = UINT64_MAX;
}
