#include "symbols/space.h"

#include "base/memory.h"
#include "symbols/module.h"

enum {
	/* The kernel reports no unmapping, so a space could otherwise grow without end. */
	MAPPINGS_MAX = 1 << 16,
	MAPPINGS_GAINED_MAX = 2, /* when one lands in the middle of another */
};

static atomic_uint_fast64_t last_id;

static void release(struct ref *ref)
{
	free(CONTAINER_OF(ref, struct space, ref));
}

struct space *space_get(struct space *space)
{
	if (space)
		ref_get(&space->ref);
	return space;
}

void space_put(struct space *space)
{
	if (space)
		ref_put(&space->ref);
}

static struct space *make_writable(struct space *space)
{
	const size_t count = space && space->count < MAPPINGS_MAX ? space->count : 0;

	if (count && count + MAPPINGS_GAINED_MAX <= space->capacity &&
	    atomic_load(&space->ref.count) == 1)
		return space;
	const size_t capacity = count + count / 2 + 3 * (size_t)MAPPINGS_GAINED_MAX;
	struct space *copy = malloc(sizeof(*copy) + capacity * sizeof(*copy->mappings));

	if (copy) {
		ref_init(&copy->ref, release);
		copy->count = count;
		copy->capacity = capacity;
		if (count)
			memcpy(copy->mappings, space->mappings, count * sizeof(*copy->mappings));
	}
	space_put(space);
	return copy;
}

/* The first mapping that ends above `address`. */
static size_t first_above(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void replace_overlap(struct space *space, const struct mapping *added)
{
	struct mapping *mappings = space->mappings, pieces[1 + MAPPINGS_GAINED_MAX];
	const size_t first = first_above(space, added->start);
	size_t last = first, count = 0;

	while (last < space->count && mappings[last].start < added->end)
		last++;
	if (first < last && mappings[first].start < added->start) {
		pieces[count] = mappings[first];
		pieces[count++].end = added->start;
	}
	pieces[count++] = *added;
	if (first < last && mappings[last - 1].end > added->end) {
		pieces[count] = mappings[last - 1];
		pieces[count].file_offset += added->end - pieces[count].start;
		pieces[count++].start = added->end;
	}
	memmove(mappings + first + count, mappings + last,
		(space->count - last) * sizeof(*mappings));
	memcpy(mappings + first, pieces, count * sizeof(*mappings));
	space->count += count - (last - first);
}

struct space *space_map(struct space *space, const struct mmap_entry *entry)
{
	const struct mapping added = {
		.start = entry->start,
		.end = entry->start + entry->length,
		.file_offset = entry->file_offset,
		.time = entry->head.time,
		.module = module_of(entry),
		.protection = entry->protection,
		.flags = entry->flags,
	};

	if (added.end <= added.start)
		return space;
	space = make_writable(space);
	if (space) {
		space->id = atomic_fetch_add(&last_id, 1) + 1;
		replace_overlap(space, &added);
	}
	return space;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	if (!space)
		return NULL;
	const size_t index = first_above(space, address);

	return index < space->count && space->mappings[index].start <= address
		       ? &space->mappings[index]
		       : NULL;
}
