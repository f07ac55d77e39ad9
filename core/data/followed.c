#include "data/followed.h"

#include "base/hash.h"

#include <linux/perf_event.h>

struct followed_thread {
	uint32_t tid;
	bool awaits_exec;
	UT_hash_handle hh;
};

static struct followed_thread *find(const struct followed *followed, uint32_t tid)
{
	struct followed_thread *thread;

	HASH_FIND(hh, followed->threads, &tid, sizeof(tid), thread);
	return thread;
}

void followed_deinit(struct followed *followed)
{
	HASH_DESTROY(followed->threads, free);
}

bool followed_add(struct followed *followed, uint32_t tid, bool awaits_exec)
{
	struct followed_thread *thread = find(followed, tid);

	if (thread) {
		thread->awaits_exec = awaits_exec;
		return true;
	}
	thread = calloc(1, sizeof(*thread));
	if (!thread)
		return false;
	*thread = (struct followed_thread){ .tid = tid, .awaits_exec = awaits_exec };
	HASH_ADD(hh, followed->threads, tid, sizeof(tid), thread);
	if (HASH_WAS_ADDED(thread))
		return true;
	free(thread);
	return false;
}

bool followed_note(struct followed *followed, const struct entry *entry)
{
	const bool is_fork = entry->kind == ENTRY_FORK;
	struct followed_thread *thread = find(
		followed, is_fork ? ((const struct fork_entry *)entry)->parent_tid : entry->tid);

	if (!thread)
		return true;
	if (is_fork)
		return !followed->inherits ||
		       followed_add(followed, entry->tid, thread->awaits_exec);
	if (entry->kind == ENTRY_COMM && entry->misc & PERF_RECORD_MISC_COMM_EXEC)
		thread->awaits_exec = false;
	if (entry->kind == ENTRY_EXIT) {
		HASH_DEL(followed->threads, thread);
		free(thread);
	}
	return true;
}

bool followed_has(const struct followed *followed, uint32_t tid)
{
	const struct followed_thread *thread = find(followed, tid);

	return thread && !thread->awaits_exec;
}

bool followed_knows(const struct followed *followed, uint32_t tid)
{
	return find(followed, tid);
}
