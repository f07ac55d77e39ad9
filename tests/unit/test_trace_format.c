#include "tracepoints.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdio.h>
#include <sys/mman.h>

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>
#endif

static const struct trace_field *field_named(const struct trace_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (strcmp(format->fields[i].name, name) == 0)
			return &format->fields[i];
	fail_msg("%s has no field %s", format->name, name);
}

/* `expected` is NULL for a field that the record does not hold. */
static void assert_reads(const struct trace_field *field, const void *raw, size_t size,
			 const char *expected)
{
	AUTO_TEXT struct text scratch = { 0 }, shown = { 0 };
	struct value value;

	assert_int_equal(trace_field_read(field, raw, size, &scratch, &value), expected != NULL);
	if (!expected)
		return;
	if (value.type == VALUE_TEXT)
		text_add_escaped(&shown, value.bytes, value.size, "");
	else
		value_add_number(&shown, &value);
	assert_string_equal(text_string(&shown), expected);
}

/* Checks NAME, VALUE pairs against the kernel's record of one system call. */
static void assert_call_reads(const char *event, const long call[5], const char *const expected[])
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct trace_format *format = load_or_skip("syscalls", event);
	AUTO_CLOSE int fd = open_tracepoint(format, 1);
	char *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	uint32_t size;

	assert_ptr_not_equal(ring, MAP_FAILED);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	syscall(call[0], call[1], call[2], call[3], call[4]);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	const char *raw = ring + page + sizeof(struct perf_event_header) + sizeof(size);

	memcpy(&size, raw - sizeof(size), sizeof(size));
	for (; *expected; expected += 2)
		assert_reads(field_named(format, expected[0]), raw, size, expected[1]);
	munmap(ring, 2 * page);
	trace_format_destroy(format);
}

#define CALL(...) ((const long[5]){ __VA_ARGS__ })
#define EXPECT(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void system_calls_follow_their_declared_types(void **state)
{
	(void)state;
	assert_call_reads("sys_enter_openat", CALL(SYS_openat, AT_FDCWD, 0x10, 0, 0x10000 | 0644),
			  EXPECT("dfd", "-100", "filename", "0x10", "mode", "420"));
	assert_call_reads("sys_enter_lseek", CALL(SYS_lseek, -2, -5, 1),
			  EXPECT("fd", "4294967294", "offset", "-5", "whence", "1"));
	assert_call_reads("sys_enter_getpgid", CALL(SYS_getpgid, 0xfffffff9), EXPECT("pid", "-7"));
	assert_call_reads("sys_enter_munmap", CALL(SYS_munmap, 0x1001, 7),
			  EXPECT("addr", "0x1001", "len", "7"));
	assert_call_reads("sys_exit_lseek", CALL(SYS_lseek, -1), EXPECT("ret", "-9"));
}

static struct trace_field classified(const char *type, uint32_t offset, uint32_t size,
				     const char *print_format)
{
	struct trace_field field = { "f", (char *)type, offset, size, .is_held_signed = false };

	trace_field_classify(&field, "any", print_format);
	return field;
}

#define FIELD(...) ((struct trace_field[]){ classified(__VA_ARGS__) })

static void strings_are_found_and_bounded(void **state)
{
	const struct {
		uint32_t absolute, relative, faulted, too_long;
		char text[8];
	} raw = { 3 << 16 | 16, 4 << 16 | 11, 0, 9 << 16 | 16, "ab\0cdefg" };

	(void)state;
	assert_reads(FIELD("__data_loc char[]", 0, 4, ""), &raw, sizeof(raw), "ab");
	assert_reads(FIELD("__rel_loc char[]", 4, 4, ""), &raw, sizeof(raw), "cdef");
	assert_reads(FIELD("__data_loc char[]", 8, 4, ""), &raw, sizeof(raw), NULL);
	assert_reads(FIELD("__data_loc char[]", 12, 4, ""), &raw, sizeof(raw), NULL);
	assert_reads(FIELD("__data_loc char[][3]", 0, 12, ""), &raw, sizeof(raw), "ab,,(fault)");
	assert_reads(FIELD("__data_loc char[][100]", 0, 400, ""), &raw, sizeof(raw), NULL);
	assert_reads(FIELD("char[8]", 16, 8, ""), &raw, sizeof(raw), "ab");
	assert_reads(FIELD("char[5]", 19, 5, ""), &raw, sizeof(raw), "cdefg");
	assert_reads(FIELD("char[]", 19, 0, ""), &raw, sizeof(raw), "cdefg");
	assert_reads(FIELD("char[]", 25, 0, ""), &raw, sizeof(raw), NULL);
	assert_reads(FIELD("__data_loc char[]", 0, 4, "\"%s\", __print_dynamic_array(f, 1)"), &raw,
		     sizeof(raw), "ab\\x00");
	assert_reads(FIELD("u64", 17, 8, ""), &raw, sizeof(raw), NULL);
	assert_reads(FIELD("u8", 0, 1, ""), NULL, 0, NULL);
}

static void arrays_are_one_word(void **state)
{
	const struct {
		uint32_t location;
		int16_t numbers[2];
		uint8_t address[16];
	} raw = { 4 << 16 | 4, { -1, 300 }, { 127, 0, 0, 1 } };

	(void)state;
	assert_reads(FIELD("s16[2]", 4, 4, ""), &raw, sizeof(raw), "-1,300");
	assert_reads(FIELD("__data_loc u16[]", 0, 4, ""), &raw, sizeof(raw), "65535,300");
	assert_reads(FIELD("u16[2]", 4, 4, "\"%x\", REC->f[0]"), &raw, sizeof(raw), "0xffff,0x12c");
	assert_reads(FIELD("odd_t[2]", 4, 4, ""), &raw, sizeof(raw), "0xffff,0x12c");
	assert_reads(FIELD("__u8[4]", 8, 4, "\"%*d%% %pI4\", 1, g(2, \",\"), REC->f"), &raw,
		     sizeof(raw), "127.0.0.1");
	assert_reads(FIELD("__u8[16]", 8, 16, "\"%pI6c\", REC->f"), &raw, sizeof(raw), "7f00:1::");
}

static bool write_probe(char verb, const char *definition)
{
	AUTO_CLOSE int fd =
		openat(tracefs_root(), "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd >= 0 && dprintf(fd, "%c:format_test/p%d %s\n", verb, getpid(), definition) > 0;
}

static void probe_arguments_keep_their_types(void **state)
{
	const uint64_t raw[8] = { 0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX };
	struct error error;
	char name[32];

	(void)state;
	if (!write_probe('p', "/bin/sh:0 a=$stack:s32 b=$stack:u32 c=$stack:x32 "
			      "d=$stack e=+0($stack):x8[2] s=+0($stack):string"))
		skip_because("uprobes cannot be defined");
	snprintf(name, sizeof(name), "p%d", getpid());
	struct trace_format *format = trace_format_load("format_test", name, &error);

	assert_true(write_probe('-', ""));
	assert_non_null(format);
	assert_true(field_named(format, "__probe_ip")->is_hidden);
	assert_false(field_named(format, "a")->is_hidden);
	assert_reads(field_named(format, "a"), raw, sizeof(raw), "-1");
	assert_reads(field_named(format, "b"), raw, sizeof(raw), "4294967295");
	assert_reads(field_named(format, "c"), raw, sizeof(raw), "0xffffffff");
	assert_reads(field_named(format, "d"), raw, sizeof(raw), "0xffffffffffffffff");
	assert_reads(field_named(format, "e"), raw, sizeof(raw), "0xff,0xff");
	assert_int_equal(field_named(format, "s")->shape, SHAPE_STRING);
	trace_format_destroy(format);
}

static void a_missing_tracepoint_is_named(void **state)
{
	struct error error;

	(void)state;
	trace_format_destroy(load_or_skip("sched", "sched_switch"));
	assert_null(trace_format_load("sched", "absent", &error));
	assert_int_equal(error.code, ENOENT);
	assert_contains(error.text, "sched:absent");
	assert_null(trace_format_load("sched", "../sched/sched_switch", &error));
}

#ifdef HAVE_LIBTRACEEVENT
static void assert_agrees(const struct trace_format *format)
{
	const char *print_format = strstr(format->source, "print fmt:");
	struct tep_handle *parser = tep_alloc();
	AUTO_TEXT struct text source = { 0 };
	struct tep_event *event;
	size_t count = 0;

	/* The library knows only some of the helpers in `print fmt`. */
	text_printf(&source, "%.*sprint fmt: \"\"\n", (int)(print_format - format->source),
		    format->source);
	assert_int_equal(tep_parse_format(parser, &event, source.data, source.length, "any"), 0);
	assert_int_equal(format->id, event->id);
	for (const struct tep_format_field *its = event->format.fields; its; its = its->next) {
		assert_true(count < format->field_count);
		const struct trace_field *ours = &format->fields[count++];

		assert_string_equal(ours->name, its->name);
		assert_int_equal(ours->offset, its->offset);
		assert_int_equal(ours->size, its->size);
		assert_int_equal(ours->is_held_signed, !!(its->flags & TEP_FIELD_IS_SIGNED));
		assert_int_equal(ours->storage >= STORED_DATA_LOC,
				 !!(its->flags & TEP_FIELD_IS_DYNAMIC));
	}
	assert_int_equal(count, format->field_count);
	tep_free(parser);
}

static void every_format_agrees_with_libtraceevent(void **state)
{
	size_t compared = 0;
	struct error error;
	char *rest;

	(void)state;
	trace_format_destroy(load_or_skip("sched", "sched_switch"));
	AUTO_FREE char *events = file_read(tracefs_root(), "available_events");

	for (char *line = strtok_r(events, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *system = strsep(&line, ":");
		struct trace_format *format = trace_format_load(system, line, &error);

		/* Someone's probe may have gone since the list was read. */
		assert_true(format || error.code == ENOENT || error.code == ENODEV);
		if (format)
			assert_agrees(format);
		compared += format != NULL;
		trace_format_destroy(format);
	}
	assert_true(compared > 10);
}
#else
static void every_format_agrees_with_libtraceevent(void **state)
{
	(void)state;
	skip_because("libtraceevent is not installed");
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(system_calls_follow_their_declared_types),
		cmocka_unit_test(strings_are_found_and_bounded),
		cmocka_unit_test(arrays_are_one_word),
		cmocka_unit_test(probe_arguments_keep_their_types),
		cmocka_unit_test(a_missing_tracepoint_is_named),
		cmocka_unit_test(every_format_agrees_with_libtraceevent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
