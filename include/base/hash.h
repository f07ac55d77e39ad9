#pragma once

/* uthash, set to survive a failed allocation: test each HASH_ADD with HASH_WAS_ADDED. */
#define HASH_NONFATAL_OOM 1
#include <stdint.h>
#include <uthash.h>

#define HASH_WAS_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties a table, calling destroy(item) on each. */
#define HASH_DESTROY(head, destroy)                          \
	do {                                                 \
		typeof(head) item_ = (head);                 \
		HASH_CLEAR(hh, head);                        \
		while (item_) {                              \
			typeof(head) next_ = item_->hh.next; \
			destroy(item_);                      \
			item_ = next_;                       \
		}                                            \
	} while (0)

/* 64 bits that tell contents apart. Start from 0, or go on from an earlier hash. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3) + 1;
	return hash;
}
