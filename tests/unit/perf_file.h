#pragma once

#include "recording.h"

#include "show/perf_data.h"

/* Leaves perf.data in the scene's directory. */
static inline void write_perf_data(struct perf_data_source source, const struct text *log)
{
	AUTO_TEXT struct text bytes = { 0 };
	struct error error;

	source.modules = scene.modules;
	source.access = &own_access;
	source.tasks_at_start = scene.tasks;
	struct perf_data *file = perf_data_create(&source, &error);

	if (!file)
		fail_msg("%s", error.text);
	FOR_EACH_ENTRY(entry, log)
		perf_data_add(file, entry);
	assert_true(perf_data_finish(file, &bytes, &error));
	perf_data_destroy(file);
	AUTO_CLOSE int fd = creat(path_in(scene.directory, "perf.data"), 0600);

	assert_int_equal(write(fd, bytes.data, bytes.length), bytes.length);
}

/* What perf prints, complaints included, with its spaces squeezed. It gets no cache and no network.
 */
static inline const char *perf(const char *arguments)
{
	return shell("HOME=$PWD DEBUGINFOD_URLS= perf %s >out 2>&1; status=$?; "
		     "sed 's/[ \t][ \t]*/ /g; s/^ //; s/ $//' out; exit $status",
		     arguments);
}
