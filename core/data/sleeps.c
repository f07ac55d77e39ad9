#include "data/sleeps.h"

#include "base/hash.h"

struct sleeper {
	uint32_t tid;
	UT_hash_handle hh;
	uint64_t sample[];
};

static struct sleeper *find(struct sleeper *sleepers, uint32_t tid)
{
	struct sleeper *sleeper;

	HASH_FIND(hh, sleepers, &tid, sizeof(tid), sleeper);
	return sleeper;
}

void sleeps_forget_thread(struct sleeper **sleepers, uint32_t tid)
{
	struct sleeper *sleeper = find(*sleepers, tid);

	if (sleeper)
		HASH_DEL(*sleepers, sleeper);
	free(sleeper);
}

static bool fall_asleep(struct sleeper **sleepers, const struct record *record,
			const union attr *attr, uint32_t cpu)
{
	const size_t size = record_sample_size(record, attr);
	struct sleeper *sleeper = size ? calloc(1, sizeof(*sleeper) + size) : NULL;

	if (!sleeper)
		return false;
	sleeper->tid = record->tid;
	record_to_sample(record, attr, cpu, (struct sample_entry *)sleeper->sample);
	HASH_ADD(hh, *sleepers, tid, sizeof(sleeper->tid), sleeper);
	if (HASH_WAS_ADDED(sleeper))
		return true;
	free(sleeper);
	return false;
}

static void give(struct sleeper *sleeper, uint64_t now, sleep_visitor *visit, void *context)
{
	struct sample_entry *sleep = (struct sample_entry *)sleeper->sample;

	if (now <= sleep->head.time)
		return;
	sleep->period = now - sleep->head.time;
	sleep->head.time = now;
	visit(context, sleep);
}

bool sleeps_note(struct sleeper **sleepers, const struct record *record, const union attr *attr,
		 uint32_t cpu, sleep_visitor *visit, void *context)
{
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const bool leaves = !is_sample && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct sleeper *sleeper = find(*sleepers, record->tid);

	/* The idle task has tid 0, and one that has been reaped has -1. */
	if (!record->tid || record->tid == UINT32_MAX)
		return true;
	if (sleeper && !is_sample && !leaves)
		give(sleeper, record->time, visit, context);
	/* A thread that was preempted is not asleep. */
	if (!leaves || record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		sleeps_forget_thread(sleepers, record->tid);
	return !is_sample || fall_asleep(sleepers, record, attr, cpu);
}

void sleeps_cut(struct sleeper **sleepers, uint64_t now, bool go_on, sleep_visitor *visit,
		void *context)
{
	for (struct sleeper *sleeper = *sleepers; sleeper; sleeper = sleeper->hh.next)
		give(sleeper, now, visit, context);
	if (!go_on)
		sleeps_forget(sleepers);
}

void sleeps_forget(struct sleeper **sleepers)
{
	HASH_DESTROY(*sleepers, free);
}
