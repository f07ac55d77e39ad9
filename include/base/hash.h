#pragma once

/* uthash, set to survive a failed allocation: test each HASH_ADD with HASH_WAS_ADDED. */
#define HASH_NONFATAL_OOM 1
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
