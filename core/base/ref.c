#include "base/ref.h"

void ref_init(struct ref *ref, void (*release)(struct ref *ref))
{
	atomic_init(&ref->count, 1);
	ref->release = release;
}

void ref_get(struct ref *ref)
{
	atomic_fetch_add(&ref->count, 1);
}

bool ref_try_get(struct ref *ref)
{
	unsigned int seen = atomic_load(&ref->count);

	while (seen && !atomic_compare_exchange_weak(&ref->count, &seen, seen + 1))
		;
	return seen != 0;
}

void ref_put(struct ref *ref)
{
	if (atomic_fetch_sub(&ref->count, 1) == 1)
		ref->release(ref);
}
