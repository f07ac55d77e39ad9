#include "base/blob.h"

#include "base/lock.h"
#include "base/memory.h"

/* A small file is bounded by the limit on readers, and must stay readable when memory is short. */
enum {
	FREE_OF_CHARGE = 64 * 1024
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct blob *blobs;
static uint64_t blobs_made;

static uint64_t charge_for(const struct text *text)
{
	return text->length > FREE_OF_CHARGE ? text->length : 0;
}

static void release(struct ref *ref)
{
	struct blob *blob = CONTAINER_OF(ref, struct blob, ref);

	pthread_mutex_lock(&lock);
	HASH_DEL(blobs, blob);
	pthread_mutex_unlock(&lock);
	account_refund(blob->account, RESOURCE_MEMORY, charge_for(&blob->text));
	text_deinit(&blob->text);
	free(blob);
}

static bool list(struct blob *blob)
{
	HOLD(&lock);
	blob->number = ++blobs_made;
	HASH_ADD(hh, blobs, number, sizeof(blob->number), blob);
	return HASH_WAS_ADDED(blob);
}

struct blob *blob_create(struct text *text, uid_t owner, struct error *error)
{
	struct account *account = account_of(owner);
	struct blob *blob = account && !text->failed ? calloc(1, sizeof(*blob)) : NULL;

	if (!blob) {
		(void)fail_memory(error);
		return NULL;
	}
	*blob = (struct blob){ .owner = owner, .account = account, .text = *text };
	ref_init(&blob->ref, release);
	if (account_charge(account, RESOURCE_MEMORY, charge_for(text), error)) {
		if (list(blob)) {
			*text = (struct text){ 0 };
			return blob;
		}
		account_refund(account, RESOURCE_MEMORY, charge_for(text));
		(void)fail_memory(error);
	}
	free(blob);
	return NULL;
}

struct blob *blob_find(uint64_t number)
{
	struct blob *blob;

	HOLD(&lock);
	HASH_FIND(hh, blobs, &number, sizeof(number), blob);
	return blob && ref_try_get(&blob->ref) ? blob : NULL;
}

struct blob *blob_get(struct blob *blob)
{
	if (blob)
		ref_get(&blob->ref);
	return blob;
}

void blob_put(struct blob *blob)
{
	if (blob)
		ref_put(&blob->ref);
}
