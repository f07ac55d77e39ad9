#pragma once

#include "base/error.h"
#include "spec/attr.h"

#include <stddef.h>
#include <sys/types.h>

/* The kernel refuses with a bare errno. These put it into words, and all return false. */

struct source;

bool refuse_task(int code, pid_t task, struct error *error);
bool refuse_machine(struct error *error);
bool refuse_kernel_mode(const char *what, struct error *error);
bool refuse_crowded(const char *what, struct error *error);
bool refuse_mapping(int code, size_t bytes, struct error *error);
bool refuse_trace_mapping(int code, const struct source *source, size_t bytes, struct error *error);
bool refuse_filter(int code, const struct source *source, struct error *error);

struct attempt {
	const struct source *source; /* NULL for an event that pmufs needs for itself */
	bool is_privileged;	     /* the caller lacks no right that the kernel asks for */
	const union attr *attr;
	pid_t task;
	int cpu;
	bool in_group, in_cgroup;
	bool opens_alone; /* the same event opens outside its group */
};

bool refuse_event(int code, const struct attempt *attempt, struct error *error);

/* kernel.perf_event_max_sample_rate, which the kernel lowers when sampling takes too long. */
uint64_t sample_rate_max(void);
