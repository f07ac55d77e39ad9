#pragma once

#include "base/hash.h"

#include <stdbool.h>
#include <stdint.h>

/* 2^63 weights of 64 bits each cannot overflow it. */
struct sum {
	__int128 weight;
	uint64_t samples;
};

struct row {
	UT_hash_handle hh;
	struct sum sum;
	_Alignas(uint64_t) char key[]; /* hh.keylen bytes */
};

/* Sums by keys of any bytes, in bounded memory. Start from { .room = BYTES }. */
struct tally {
	size_t room;
	bool failed; /* an allocation did, for good */
	struct row *rows;
	struct row *latest;
};

void tally_deinit(struct tally *tally);
/*
 * The key's row, which never moves; a new one has a zero sum. NULL if there is no room for it,
 * and then there never will be, so a row always has all of its key's weight.
 */
struct row *tally_row(struct tally *tally, const void *key, size_t size);

static inline void sum_add(struct sum *sum, struct sum more)
{
	sum->weight += more.weight;
	sum->samples += more.samples;
}
