#include "data/tally.h"

#include <stdlib.h>
#include <string.h>

enum {
	ROW_OVERHEAD = 32 /* malloc's, and a share of the buckets */
};

void tally_deinit(struct tally *tally)
{
	HASH_DESTROY(tally->rows, free);
	tally->latest = NULL;
}

static uint64_t mix(uint64_t state, uint64_t word)
{
	const unsigned __int128 product =
		(unsigned __int128)(state ^ word) * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A word at a time: uthash's own takes several times as long on a stack. */
static unsigned int hash_of(const unsigned char *key, size_t size)
{
	uint64_t state = size;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		state = mix(state, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *key++;
	return (unsigned int)mix(state, word);
}

static struct row *add_row(struct tally *tally, const void *key, size_t size, unsigned int hash)
{
	const size_t cost = sizeof(struct row) + size + ROW_OVERHEAD;

	if (cost > tally->room)
		return NULL;
	struct row *row = calloc(1, sizeof(*row) + size);

	if (row) {
		memcpy(row->key, key, size);
		HASH_ADD_KEYPTR_BYHASHVALUE(hh, tally->rows, row->key, (unsigned int)size, hash,
					    row);
	}
	if (!row || !HASH_WAS_ADDED(row)) {
		free(row);
		tally->failed = true;
		return NULL;
	}
	tally->room -= cost;
	return row;
}

struct row *tally_row(struct tally *tally, const void *key, size_t size)
{
	struct row *row = tally->latest;

	if (row && row->hh.keylen == size && memcmp(row->key, key, size) == 0)
		return row;
	const unsigned int hash = hash_of(key, size);

	HASH_FIND_BYHASHVALUE(hh, tally->rows, key, size, hash, row);
	tally->latest = row ? row : add_row(tally, key, size, hash);
	return tally->latest;
}
