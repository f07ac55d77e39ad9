#include "symbols/shared.h"

#include "base/lock.h"
#include "base/memory.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared *items;

struct shared *shared_find(const uint64_t key[SHARED_KEY_WORDS])
{
	struct shared *item;

	HOLD(&lock);
	HASH_FIND(hh, items, key, sizeof(item->key), item);
	return item && ref_try_get(&item->ref) ? item : NULL;
}

static void release(struct ref *ref)
{
	struct shared *item = CONTAINER_OF(ref, struct shared, ref);

	pthread_mutex_lock(&lock);
	if (HASH_WAS_ADDED(item))
		HASH_DELETE(hh, items, item);
	pthread_mutex_unlock(&lock);
	item->destroy(item);
}

/* Two threads may each publish the same key, and an item that cannot be listed stays private. */
void shared_publish(struct shared *item, const uint64_t key[SHARED_KEY_WORDS],
		    void (*destroy)(struct shared *item))
{
	ref_init(&item->ref, release);
	memcpy(item->key, key, sizeof(item->key));
	item->destroy = destroy;
	HOLD(&lock);
	HASH_ADD(hh, items, key, sizeof(item->key), item);
}
