#include "data/gate.h"

#include "base/memory.h"

#include <sys/param.h>
#include <utlist.h>

/* Each CPU's idle task has tid 0, and is a thread of its own. */
#define IDLE_KEY UINT32_C(0x80000000)
#define REAPED_TID UINT32_MAX

static size_t reading_words(const struct gate *gate)
{
	return 1 + gate->rules->member_count;
}

bool gate_init(struct gate *gate, const struct gate_rules *rules, size_t cpu_count,
	       bool is_cpu_wide, struct log *log)
{
	*gate = (struct gate){ .rules = rules,
			       .log = log,
			       .cpu_count = cpu_count,
			       .is_cpu_wide = is_cpu_wide,
			       .is_paused = true };
	gate->readings = calloc(cpu_count * reading_words(gate), sizeof(*gate->readings));
	gate->ended = calloc(rules->member_count, sizeof(*gate->ended));
	gate->histograms = calloc(rules->member_count, sizeof(*gate->histograms));
	gate->by_cpu = calloc(cpu_count * rules->member_count, sizeof(*gate->by_cpu));
	gate->straddles = calloc(cpu_count, sizeof(*gate->straddles));
	return gate->readings && gate->ended && gate->by_cpu && gate->histograms && gate->straddles;
}

static void thread_destroy(struct gate_thread *thread)
{
	text_deinit(&thread->payload);
	free(thread);
}

void gate_deinit(struct gate *gate)
{
	HASH_DESTROY(gate->threads, thread_destroy);
	free(gate->readings);
	free(gate->ended);
	free(gate->by_cpu);
	free(gate->histograms);
	free(gate->straddles);
}

static bool list_thread(struct gate *gate, struct gate_thread *thread)
{
	HASH_ADD(hh, gate->threads, key, sizeof(thread->key), thread);
	return HASH_WAS_ADDED(thread);
}

static struct gate_thread *thread_create(struct gate *gate, uint32_t key)
{
	const size_t members = gate->rules->member_count, triggers = gate->rules->trigger_count;
	const size_t readings = gate->is_cpu_wide ? 0 : gate->cpu_count * reading_words(gate);
	struct gate_thread *thread =
		calloc(1, sizeof(*thread) + (members + triggers + readings) * sizeof(uint64_t));

	if (thread) {
		thread->key = key;
		thread->counts = thread->numbers;
		thread->hits = thread->counts + members;
		thread->readings = thread->hits + triggers;
		if (list_thread(gate, thread))
			return thread;
	}
	free(thread);
	gate->has_overflowed = true;
	gate->epoch++;
	return NULL;
}

struct gate_thread *gate_thread(struct gate *gate, uint32_t pid, uint32_t tid, uint32_t cpu,
				bool create)
{
	const uint32_t key = tid ? tid : IDLE_KEY | cpu;
	struct gate_thread *thread = gate->recent;

	if (thread && thread->key == key)
		return thread;
	HASH_FIND(hh, gate->threads, &key, sizeof(key), thread);
	if (!thread && create && tid != REAPED_TID && (thread = thread_create(gate, key))) {
		thread->pid = pid;
		thread->tid = tid;
	}
	gate->recent = thread;
	return thread;
}

/* Adds what the members gained since the CPU's last reading to `counts`, unless that is NULL. */
static bool advance(struct gate *gate, uint64_t *last, const struct gate_reading *reading,
		    uint64_t *counts)
{
	const uint64_t *values = reading->sample.values;
	uint64_t *on_cpu = gate->by_cpu + reading->cpu_index * gate->rules->member_count;
	const bool is_known = last[0] == gate->epoch;

	for (size_t i = 0; i < gate->rules->member_count; i++) {
		if (is_known && counts && gate->rules->members[i].measure == MEASURE_READINGS) {
			counts[i] += values[i] - last[1 + i];
			on_cpu[i] += values[i] - last[1 + i];
		}
		last[1 + i] = values[i];
	}
	last[0] = gate->epoch;
	return is_known;
}

static void add_reading(struct gate *gate, struct gate_thread *thread,
			const struct gate_reading *reading)
{
	uint64_t *last = (gate->is_cpu_wide ? gate->readings : thread->readings) +
			 reading->cpu_index * reading_words(gate);

	if (gate->rules->mode == GATE_WINDOWS) {
		const bool is_open = thread && thread->prev;
		const bool counts = is_open && !reading->is_unlisted;

		if (counts)
			thread->touched_listed_cpu = true;
		if (!advance(gate, last, reading, counts ? thread->counts : NULL) && counts)
			window_spoil(gate, thread, reading->record->time);
		return;
	}
	const bool counts = lone_counts(gate, thread, reading) && !reading->is_foreign &&
			    !reading->is_unlisted && !gate->is_paused;

	gate->has_overflowed |=
		!advance(gate, last, reading, counts ? gate->ended : NULL) && counts;
}

static void take_trigger(struct gate *gate, struct gate_thread *thread,
			 const struct gate_reading *reading)
{
	const struct gate_trigger *trigger = &gate->rules->triggers[reading->cause];

	if (trigger->every > 1 && (!thread || ++thread->hits[reading->cause] % trigger->every))
		return;
	if (gate->rules->mode != GATE_WINDOWS)
		lone_fire(gate, reading);
	else
		window_trigger(gate, thread, reading);
}

static bool needs_thread(const struct gate *gate, const struct gate_reading *reading)
{
	if (!gate->is_cpu_wide)
		return true;
	if (reading->cause < 0 || reading->is_foreign)
		return false;
	const struct gate_trigger *trigger = &gate->rules->triggers[reading->cause];

	return trigger->turns_on || trigger->every > 1;
}

void gate_read(struct gate *gate, const struct gate_reading *reading)
{
	const struct record *record = reading->record;

	if (reading->sample.value_count < gate->rules->member_count) {
		gate_lose(gate, record->time, record->time);
		return;
	}
	/* A lone trigger must still act, though the count is lost. */
	const bool is_deaf = record->time <= gate->deaf_until;

	if (is_deaf && gate->rules->mode == GATE_WINDOWS)
		return;
	struct gate_thread *thread = gate_thread(gate, record->pid, record->tid, reading->cpu,
						 needs_thread(gate, reading));

	if (!thread && !gate->is_cpu_wide)
		return;
	if (!is_deaf)
		add_reading(gate, thread, reading);
	if (reading->cause == GATE_EXIT && thread && thread->prev)
		window_end(gate, thread, record->time, NULL);
	if (reading->cause < 0)
		return;
	gate->ons_seen += gate->rules->triggers[reading->cause].turns_on;
	if (!reading->is_foreign && !gate->is_paused)
		take_trigger(gate, thread, reading);
}

static void unlist_thread(struct gate *gate, struct gate_thread *thread, uint64_t now)
{
	if (thread->prev)
		window_end(gate, thread, now, NULL);
	HASH_DEL(gate->threads, thread);
	gate->recent = NULL;
}

static void note_birth(struct gate *gate, const struct entry *entry)
{
	const bool is_after_trigger = gate->has_fired && !gate->has_settled;

	if (!is_after_trigger && (gate->is_cpu_wide || !gate->epoch))
		return;
	struct gate_thread *thread = gate_thread(gate, entry->pid, entry->tid, 0, true);

	if (!thread)
		return;
	thread->is_newborn = is_after_trigger;
	/* Its counters start at zero, whatever was lost before. */
	for (size_t i = 0;
	     !gate->is_cpu_wide && entry->time > gate->deaf_until && i < gate->cpu_count; i++)
		thread->readings[i * reading_words(gate)] = gate->epoch;
}

/* A thread that calls exec takes its process's id, and never returns from what it was in. */
static void note_exec(struct gate *gate, const struct entry *entry)
{
	struct gate_thread *thread = gate_thread(gate, entry->pid, entry->tid, 0, false);

	for (struct gate_thread *other = gate->threads; !thread && other; other = other->hh.next)
		if (other->pid == entry->pid)
			thread = other;
	if (thread && thread->prev && thread->opener->nests && (int64_t)thread->stack_pointer > 0)
		window_end(gate, thread, entry->time, NULL);
	if (!thread || thread->tid == entry->tid)
		return;
	HASH_DEL(gate->threads, thread);
	thread->key = thread->tid = entry->tid;
	if (list_thread(gate, thread))
		return;
	gate_lose(gate, entry->time, entry->time);
	gate->recent = NULL;
	thread_destroy(thread);
}

void gate_note_task(struct gate *gate, const struct entry *entry)
{
	if (entry->kind == ENTRY_COMM && entry->misc & PERF_RECORD_MISC_COMM_EXEC)
		note_exec(gate, entry);
	if (entry->kind != ENTRY_FORK && entry->kind != ENTRY_EXIT)
		return;
	struct gate_thread *gone =
		entry->tid ? gate_thread(gate, entry->pid, entry->tid, 0, false) : NULL;

	if (gone) {
		unlist_thread(gate, gone, entry->time);
		thread_destroy(gone);
	}
	if (entry->kind == ENTRY_FORK && entry->tid)
		note_birth(gate, entry);
}

void gate_lose(struct gate *gate, uint64_t from, uint64_t until)
{
	while (gate->open)
		window_spoil(gate, gate->open, from);
	if (!gate->lost)
		gate_tell_lost(gate, 1, from);
	gate->has_overflowed = true;
	gate->epoch++;
	gate->deaf_until = MAX(gate->deaf_until, until);
}

void gate_note_ons(struct gate *gate, uint64_t hits, uint64_t now)
{
	const uint64_t missed = hits - MIN(hits, gate->ons_seen);

	if (missed > gate->ons_missed && gate->has_overflowed)
		gate_tell_lost(gate, missed - gate->ons_missed, now);
	gate->ons_missed = MAX(missed, gate->ons_missed);
}

bool gate_admits(struct gate *gate, uint32_t tid, uint32_t cpu)
{
	if (gate->rules->mode != GATE_WINDOWS)
		return lone_is_open(gate);
	const struct gate_thread *thread = gate_thread(gate, 0, tid, cpu, false);

	return thread && thread->prev;
}

void gate_credit(struct gate *gate, const struct sample_entry *sample)
{
	const struct entry *head = &sample->head;
	struct gate_thread *thread = gate_thread(gate, 0, head->tid, head->cpu, false);
	const size_t position = gate_position(gate, head->member);

	if (gate->rules->mode != GATE_WINDOWS)
		gate->ended[position] += sample->period;
	else if (thread)
		thread->counts[position] += sample->period;
}

void gate_pause(struct gate *gate, uint64_t now)
{
	while (gate->open)
		window_end(gate, gate->open, now, NULL);
	lone_stop_clock(gate, now);
	gate->is_paused = true;
}

void gate_resume(struct gate *gate, uint64_t now)
{
	gate->is_paused = false;
	gate->counting_since = now;
	/* A lone toggle_off has paused the event, and acts only once. */
	gate->is_spent = gate->has_fired;
}

void gate_forget_readings(struct gate *gate)
{
	HASH_DESTROY(gate->threads, thread_destroy);
	memset(gate->readings, 0, gate->cpu_count * reading_words(gate) * sizeof(*gate->readings));
	gate->recent = NULL;
	gate->epoch = 0;
}

void gate_zero(struct gate *gate, uint64_t now)
{
	const size_t members = gate->rules->member_count;
	struct gate_thread *thread;

	DL_FOREACH(gate->open, thread) {
		memset(thread->counts, 0, members * sizeof(*thread->counts));
		thread->since = now;
	}
	memset(gate->ended, 0, members * sizeof(*gate->ended));
	memset(gate->by_cpu, 0, gate->cpu_count * members * sizeof(*gate->by_cpu));
	memset(gate->histograms, 0, members * sizeof(*gate->histograms));
	gate->durations = (struct power_histogram){ 0 };
	gate->closed = gate->unclosed = gate->lost = gate->repeated_ons = gate->stray_offs = 0;
	gate->has_overflowed = gate->deaf_until > now;
	gate->counting_since = now;
}

size_t gate_position(const struct gate *gate, size_t member)
{
	size_t position = 0;

	while (gate->rules->members[position].index != member)
		position++;
	return position;
}

uint64_t gate_count(const struct gate *gate, size_t position, uint64_t now)
{
	const bool is_duration = gate->rules->members[position].measure == MEASURE_DURATION;
	uint64_t count = gate->ended[position];
	const struct gate_thread *thread;

	DL_FOREACH(gate->open, thread)
		if (thread->touched_listed_cpu)
			count += is_duration ? now - MIN(now, thread->since)
					     : thread->counts[position];
	if (is_duration && lone_is_open(gate) && !gate->is_paused)
		count += now - MIN(now, gate->counting_since);
	return count;
}

uint64_t gate_count_on_cpu(const struct gate *gate, size_t position, size_t cpu_index)
{
	return gate->by_cpu[cpu_index * gate->rules->member_count + position];
}

bool gate_is_mismatched(const struct gate *gate)
{
	const uint64_t orphans =
		gate->repeated_ons + gate->unclosed + (gate->closed ? 0 : gate->open_count);

	return MIN(gate->stray_offs, orphans) > gate->closed / 4;
}
