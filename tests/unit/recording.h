#pragma once

/* Records a subject with a real perf event, and turns the kernel's records into a log. */

#include "scene.h"

#include "spec/registers.h"

#include <sys/syscall.h>

enum {
	RING_SIZE = 16 << 20
};

static inline struct entry *entry_after(const struct text *log, struct entry *previous)
{
	const size_t at = previous ? (size_t)((char *)previous - log->data) + previous->size : 0;

	return at < log->length ? (void *)(log->data + at) : NULL;
}

#define FOR_EACH_ENTRY(each, log) \
	for (struct entry * (each) = entry_after(log, NULL); each; (each) = entry_after(log, each))

static inline void log_add(struct text *log, struct entry head, const void *body, size_t size)
{
	head.size = entry_size(sizeof(head) + size);
	text_add_bytes(log, &head, sizeof(head));
	text_add_bytes(log, body, size);
	text_add_bytes(log, "\0\0\0\0\0\0\0", head.size - sizeof(head) - size);
}

/* A sample begins IP, TID, TIME; the other records begin with the task and end with the time. */
static inline void log_record(struct text *log, const struct perf_event_header *header,
			      const union attr *attr)
{
	const uint64_t *words = (const uint64_t *)(header + 1);
	const size_t count = header->size / 8 - 1;
	const bool is_sample = header->type == PERF_RECORD_SAMPLE;
	const uint32_t *task = (const uint32_t *)&words[is_sample];
	struct entry head = { .time = words[is_sample ? 2 : count - 1],
			      .pid = task[0],
			      .tid = task[1],
			      .misc = header->misc };
	static uint64_t body[8192];

	if (is_sample) {
		body[0] = words[0];
		body[1] = attr->perf.sample_period;
		memcpy(body + 2, words + 3, (count - 3) * 8);
		log_add(log, head, body, (count - 1) * 8);
	} else if (header->type == PERF_RECORD_COMM) {
		head.kind = ENTRY_COMM;
		log_add(log, head, strncpy((char *)body, (const char *)&words[1], COMM_SIZE),
			COMM_SIZE);
	} else if (header->type == PERF_RECORD_MMAP2) {
		head.kind = ENTRY_MMAP;
		memcpy(body, words + 1, 7 * sizeof(*body));
		body[7] = 0;
		memcpy(body + 8, words + 8, (count - 10) * 8);
		log_add(log, head, body, (count - 2) * 8);
	}
}

static inline union attr sampling(uint32_t type, uint64_t config, uint64_t period, uint64_t fields)
{
	return (union attr){ .perf = { .type = type,
				       .size = sizeof(struct perf_event_attr),
				       .config = config,
				       .sample_period = period,
				       .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						      PERF_SAMPLE_TIME | fields,
				       .disabled = 1,
				       .enable_on_exec = 1,
				       .mmap = 1,
				       .mmap2 = 1,
				       .comm = 1,
				       .sample_id_all = 1,
				       .use_clockid = 1,
				       .clockid = CLOCK_MONOTONIC } };
}

static inline union attr each_getppid(uint64_t fields)
{
	int64_t id;

	assert_true(file_read_number(tracefs_root(), "events/syscalls/sys_enter_getppid/id", &id));
	return sampling(PERF_TYPE_TRACEPOINT, (uint64_t)id, 1, fields);
}

static inline void copy_stacks(union attr *attr, uint32_t size)
{
	attr->perf.sample_type |=
		PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->perf.exclude_callchain_user = 1;
	attr->perf.sample_regs_user = registers_for_unwinding(registers_here()->architecture);
	attr->perf.sample_stack_user = size;
}

/* Runs the command to its end. */
static inline void record(struct text *log, union attr *attr, const char *command)
{
	const size_t page = (size_t)getpagesize();
	char script[256];

	snprintf(script, sizeof(script), "echo; read -r _; exec %s", command);
	start_child(script);
	AUTO_CLOSE int event = (int)syscall(SYS_perf_event_open, attr, scene.child, -1, -1, 0);
	struct perf_event_mmap_page *ring =
		mmap(NULL, page + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);

	assert_true(ring != MAP_FAILED);
	stop_child();
	for (uint64_t at = 0; at < ring->data_head;) {
		const struct perf_event_header *header = (void *)((char *)ring + page + at);

		log_record(log, header, attr);
		at += header->size;
	}
	munmap(ring, page + RING_SIZE);
	FOR_EACH_ENTRY(entry, log)
		if (entry->kind == ENTRY_MMAP)
			modules_note(scene.modules, (struct mmap_entry *)entry);
}
