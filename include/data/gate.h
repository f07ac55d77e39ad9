#pragma once

#include "base/hash.h"
#include "data/gate_rules.h"
#include "data/log.h"
#include "data/power_histogram.h"
#include "data/record.h"

/*
 * Exact toggling. The members count all the time, and the kernel reads them at each trigger,
 * context switch and exit. What lies between two readings on a CPU is one thread's, and a gate
 * adds it up if that thread's window is open.
 */

enum {
	GATE_SWITCH = -1,
	GATE_EXIT = -2
};

struct gate_reading {
	const struct record *record;
	struct group_sample sample;
	uint32_t cpu;
	size_t cpu_index;
	int cause;	  /* the index of a trigger in the rules, GATE_SWITCH or GATE_EXIT */
	bool is_unlisted; /* on a CPU that the target leaves out: triggers act, and nothing counts
			   */
	bool is_foreign;  /* a CPU-wide reading in a thread outside the target */
};

struct gate_thread {
	uint32_t key, pid, tid;
	bool has_opened, is_newborn;
	struct gate_thread *prev, *next; /* among the open; prev is NULL if it is not */
	/* The open window: */
	uint64_t since, stack_pointer;
	uint32_t cpu;
	bool touched_listed_cpu;
	const struct gate_trigger *opener;
	struct text payload;
	uint64_t *counts;   /* by member */
	uint64_t *hits;	    /* by trigger */
	uint64_t *readings; /* as in struct gate */
	UT_hash_handle hh;
	uint64_t numbers[];
};

struct gate {
	const struct gate_rules *rules;
	struct log *log;
	size_t cpu_count;
	bool is_cpu_wide;
	struct gate_thread *threads, *open, *recent;
	/* For each CPU, the epoch of the last reading and then its values. Inherited events count
	 * for each thread apart, so then the threads hold these. */
	uint64_t *readings;
	uint64_t epoch; /* rises with each loss, which makes earlier readings useless */
	uint64_t deaf_until;
	bool is_paused;
	uint64_t *ended;  /* by member: the sum of the windows that have ended, or a lone trigger's
			     all */
	uint64_t *by_cpu; /* by CPU, then member: the same with the open windows, split */
	struct power_histogram *histograms; /* by member */
	struct power_histogram durations;
	uint64_t closed, unclosed, open_count, lost;
	uint64_t ons_seen, ons_missed, repeated_ons, stray_offs;
	bool has_overflowed;
	/* For a lone trigger: */
	bool has_fired, has_settled, is_spent;
	uint64_t fired_at, counting_since;
	uint32_t fired_by;
	bool *straddles; /* by CPU: its next reading may reach back to before the trigger */
};

bool gate_init(struct gate *gate, const struct gate_rules *rules, size_t cpu_count,
	       bool is_cpu_wide, struct log *log);
void gate_deinit(struct gate *gate);

/* These take the merged stream, in order. */
void gate_read(struct gate *gate, const struct gate_reading *reading);
void gate_note_task(struct gate *gate, const struct entry *entry);
void gate_lose(struct gate *gate, uint64_t from, uint64_t until);
bool gate_admits(struct gate *gate, uint32_t tid, uint32_t cpu);
void gate_credit(struct gate *gate, const struct sample_entry *sample);

/* Notes how often the kernel saw an "on" trigger, which tells how many the gate has missed. */
void gate_note_ons(struct gate *gate, uint64_t hits, uint64_t now);
/* A pause ends the open windows, unclosed. A gate starts paused. */
void gate_pause(struct gate *gate, uint64_t now);
void gate_resume(struct gate *gate, uint64_t now);
/* After the events were opened again, and so count from zero. */
void gate_forget_readings(struct gate *gate);
void gate_zero(struct gate *gate, uint64_t now);

/* A member's place in the rules. */
size_t gate_position(const struct gate *gate, size_t member);
/* With the open windows as far as they are known. */
uint64_t gate_count(const struct gate *gate, size_t position, uint64_t now);
uint64_t gate_count_on_cpu(const struct gate *gate, size_t position, size_t cpu_index);
/* Whether its "on" and its "off" seem to come in different threads. */
bool gate_is_mismatched(const struct gate *gate);

/* Between gate.c, window.c and gate_lone.c: */
struct gate_thread *gate_thread(struct gate *gate, uint32_t pid, uint32_t tid, uint32_t cpu,
				bool create);
void window_trigger(struct gate *gate, struct gate_thread *thread,
		    const struct gate_reading *reading);
/* `off` is NULL for a window that is left unclosed. */
void window_end(struct gate *gate, struct gate_thread *thread, uint64_t now,
		const struct gate_reading *off);
void window_spoil(struct gate *gate, struct gate_thread *thread, uint64_t now);
void gate_tell_lost(struct gate *gate, uint64_t count, uint64_t now);
bool lone_is_open(const struct gate *gate);
/* Whether what lies before this reading counts. */
bool lone_counts(struct gate *gate, const struct gate_thread *thread,
		 const struct gate_reading *reading);
void lone_fire(struct gate *gate, const struct gate_reading *reading);
void lone_stop_clock(struct gate *gate, uint64_t now);
