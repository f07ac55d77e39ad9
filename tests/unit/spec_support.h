#pragma once

#include "../fuzz/round_trip.h"
#include "base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

/* cmocka has a fail() of its own. */
#undef fail
#include <cmocka.h>

#define FOR_EACH_ROW(row, table)                                                             \
	for (const typeof(*(table)) *(row) = (table); (row) < (table) + ARRAY_LENGTH(table); \
	     (row)++)
#define AUTO_SPEC __attribute__((cleanup(event_spec_deinit)))

/* Text that must be refused, with a part of the reason. */
struct refusal {
	const char *text;
	int code;
	const char *reason;
};

static inline void expect_refusal(bool accepted, const struct error *error,
				  const struct refusal *expected)
{
	if (accepted)
		fail_msg("\"%s\" was accepted", expected->text);
	if (error->code != expected->code || !strstr(error->text, expected->reason))
		fail_msg("\"%s\" gave errno %d: %s", expected->text, error->code, error->text);
}

static inline void expect_text(const char *text, const char *actual, const char *expected)
{
	if (!same_string(actual, expected))
		fail_msg("\"%s\" gave \"%s\", not \"%s\"", text, actual ? actual : "(none)",
			 expected ? expected : "(none)");
}

static inline void expect_number(const char *text, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		fail_msg("\"%s\" gave %#llx, not %#llx", text, (unsigned long long)actual,
			 (unsigned long long)expected);
}

static inline void skip_for(bool condition, const char *reason)
{
	if (!condition)
		return;
	print_message("%s\n", reason);
	skip();
}

static inline void need_tracefs(void)
{
	skip_for(tracefs_root() < 0, "tracefs is not readable");
}

/* A NULL directory is where any PMU may be named. */
static inline bool try_event(struct event_spec *spec, const struct catalog *catalog,
			     const char *directory, const char *text, struct error *error)
{
	const struct spec_context context = {
		catalog, directory ? catalog_directory(catalog, directory) : NULL, "/home/me"
	};

	assert_true(!directory || context.directory);
	return event_spec_parse(spec, text, &context, error);
}

static inline struct event_spec parse_event(const struct catalog *catalog, const char *directory,
					    const char *text)
{
	struct event_spec spec;
	struct error error;

	if (!try_event(&spec, catalog, directory, text, &error))
		fail_msg("\"%s\" was refused: %s", text, error.text);
	check_event(catalog, directory ? spec.directory : NULL, text);
	return spec;
}

static inline void expect_events_refused(const struct catalog *catalog, const char *directory,
					 const struct refusal *rows, size_t count)
{
	for (const struct refusal *row = rows; row < rows + count; row++) {
		struct event_spec spec;
		struct error error;

		expect_refusal(try_event(&spec, catalog, directory, row->text, &error), &error,
			       row);
	}
}

#define EXPECT_REFUSED(catalog, directory, ...)                                        \
	do {                                                                           \
		static const struct refusal rows_[] = { __VA_ARGS__ };                 \
		expect_events_refused(catalog, directory, rows_, ARRAY_LENGTH(rows_)); \
	} while (0)

/* A cmocka setup and teardown; the state is the directory's path. */
static inline int scratch_create(void **state)
{
	char path[] = "/tmp/pmufs-test-XXXXXX";

	*state = mkdtemp(path) ? strdup(path) : NULL;
	return *state ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int kind,
			       struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static inline int scratch_destroy(void **state)
{
	AUTO_FREE char *path = *state;

	return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_destroy)

/* Makes the directories on the way. */
static inline void put_file(const char *root, const char *name, const char *contents)
{
	char path[PATH_MAX];

	assert_true(snprintf(path, sizeof(path), "%s/%s", root, name) < (int)sizeof(path));
	for (char *slash = path + strlen(root); (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert_int_equal(write(fd, contents, strlen(contents)), strlen(contents));
}

static inline struct catalog *load_catalog(const char *path)
{
	struct error error;
	struct catalog *catalog = catalog_load(path, &error);

	require(catalog, "the tree loads", path, catalog ? "" : error.text);
	return catalog;
}
