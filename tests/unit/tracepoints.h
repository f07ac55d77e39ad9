#pragma once

#include "checks.h"

#include "data/trace_format.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline struct trace_format *load_or_skip(const char *system, const char *name)
{
	struct error error;
	struct trace_format *format = trace_format_load(system, name, &error);

	if (!format && (error.code == EACCES || error.code == ENOENT))
		skip_because(error.text);
	if (!format)
		fail_msg("%s", error.text);
	return format;
}

/* Disabled, on this thread; it only counts if `period` is 0. */
static inline int open_tracepoint(const struct trace_format *format, uint64_t period)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = format->id,
					.sample_period = period,
					.sample_type = PERF_SAMPLE_RAW,
					.disabled = 1 };
	const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		skip_because("the kernel does not let this user open tracepoints");
	return fd;
}
