#pragma once

#include "event/results.h"
#include "event/stream.h"

/* The kinds of directory that a file can be in. */
enum home {
	IN_ROOT = 1 << 0,
	IN_PMU = 1 << 1,
	IN_EVENT = 1 << 2,
	IN_SET = 1 << 3,
	IN_MEMBER = 1 << 4,
	IN_JSON = 1 << 5,    /* also in the json/ of wherever it is */
	IF_TRACE = 1 << 6,   /* only where there may be a hardware trace */
	IN_NOWHERE = 1 << 7, /* a directory of events alone */
};

enum file_type {
	FILE_GENERAL, /* about the mount or a PMU */
	FILE_SETTING,
	FILE_RESULT,
	FILE_COUNT, /* a result that can be zeroed, and often read without a worker */
	FILE_STREAM,
	FILE_PERF_DATA,
	FILE_ERROR,
	FILE_RUN,
};

/* What a general file is asked. */
struct inquiry {
	const struct catalog *catalog;
	const struct pmu_directory *directory; /* NULL at the root */
	uid_t user;
	uid_t viewer; /* whose events and processes it may show; root for all */
};

/* One row for each file: lookup, listings, modes and reading all follow from it. */
struct file {
	const char *name;
	unsigned int homes;
	enum file_type type;
	union {
		bool (*general)(const struct inquiry *inquiry, struct text *out,
				struct error *error);
		enum setting setting;
		result_renderer *result;
		enum stream_kind stream;
	};
};

extern const struct file files[];
extern const size_t file_count;
extern const char run_script[];

#define JSON_DIRECTORY "json"
#define EVENTS_DIRECTORY "events"
#define METRICS_FILE "metrics"

/* `home` is one of the IN_ values, perhaps with IN_JSON and IF_TRACE. */
bool file_is_in(const struct file *file, unsigned int home);
const struct file *file_named(const char *name, unsigned int home);
bool file_is_writable(const struct file *file, bool in_json);
bool is_name_in_set(const char *name);

bool show_tutorial(const struct inquiry *inquiry, struct text *out, struct error *error);
