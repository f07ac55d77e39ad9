#include "perf_file.h"

#include <inttypes.h>

static void write_members(const struct layout *layouts, size_t count, int member,
			  const struct text *log)
{
	const struct schema schema = { .members = layouts, .member_count = count };

	write_perf_data((struct perf_data_source){ .schema = &schema, .member = member }, log);
}

static union attr timer(uint64_t fields)
{
	return sampling(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 250 * MICROSECOND, fields);
}

static void add_sample(struct text *log, uint16_t member, uint64_t time, const void *tail,
		       size_t size)
{
	static uint64_t body[8200] = { BASE, 1 };

	if (size)
		memcpy(body + 2, tail, size);
	log_add(log,
		(struct entry){ .member = member,
				.time = time,
				.pid = 7,
				.tid = 7,
				.misc = PERF_RECORD_MISC_USER },
		body, 16 + size);
}

static void script_shows_each_sample(void **state)
{
	(void)state;
	struct layout layout = { .name = "my-clock", .attr = timer(0) };
	AUTO_TEXT struct text log = { 0 }, expected = { 0 };
	struct tasks *reader = tasks_clone(scene.tasks);
	struct place place;

	record(&log, &layout.attr, "$S/pie spin");
	FOR_EACH_ENTRY(entry, &log) {
		tasks_apply(reader, entry);
		if (entry->kind != ENTRY_SAMPLE)
			continue;
		tasks_locate(reader, (struct sample_entry *)entry, &place);
		text_printf(&expected,
			    "%s %u/%u %" PRIu64 ".%09" PRIu64 ": 250000 my-clock: %" PRIx64
			    " (%s)\n",
			    tasks_comm(reader, entry->pid, entry->tid), entry->pid, entry->tid,
			    entry->time / SECOND, entry->time % SECOND, place.address, place.path);
	}
	tasks_destroy(reader);
	write_members(&layout, 1, ALL_MEMBERS, &log);
	/* A sample taken within the exec, before its COMM record, is of a task unknown to both. */
	assert_contains(perf("script --ns -F comm,pid,tid,time,period,event,ip,dso"),
			strstr(text_string(&expected), "pie "));
	assert_contains(perf("report --stdio --sort sym"), "% [.] leaf\n");
	assert_contains(perf("annotate --stdio -s leaf"), "counter++");
}

static void lists_build_ids(void **state)
{
	(void)state;
	const struct layout layout = { .name = "clock", .attr = timer(0) };
	char line[PATH_MAX];

	snprintf(line, sizeof(line), "%s",
		 shell("echo $(readelf -n $S/pie | sed -n 's/.*Build ID://p') $S/pie"));
	map_file(7, subject("pie"));
	write_members(&layout, 1, ALL_MEMBERS, &(struct text){ 0 });
	assert_contains(perf("buildid-list"), line);
	assert_contains(perf("buildid-list"), " [kernel.kallsyms]\n");
}

static void names_the_kernel_and_tasks_from_before_the_log(void **state)
{
	(void)state;
	const struct layout layout = { .name = "clock", .attr = timer(0) };
	const uint64_t schedule = strtoull(shell("grep ' T schedule$' /proc/kallsyms"), NULL, 16);
	AUTO_TEXT struct text log = { 0 };

	start_child("exec $S/lld wait");
	seed(scene.child);
	struct entry head = { .time = 1,
			      .pid = (uint32_t)scene.child,
			      .tid = (uint32_t)scene.child,
			      .misc = PERF_RECORD_MISC_USER };

	log_add(&log, head, (uint64_t[]){ told("leaf="), 1 }, 16);
	head.kind = ENTRY_FORK;
	head.pid = head.tid = ABSENT_PID;
	log_add(&log, head, (pid_t[]){ scene.child, scene.child }, 8);
	head.kind = ENTRY_EXIT;
	log_add(&log, head, NULL, 0);
	head.kind = ENTRY_SAMPLE;
	head.misc = PERF_RECORD_MISC_KERNEL;
	log_add(&log, head, (uint64_t[]){ schedule, 1 }, 16);
	write_members(&layout, 1, ALL_MEMBERS, &log);
	perf("script -F comm,ip,sym");
	assert_string_equal(shell("awk '{ print $1, $3 }' out"), "lld leaf\nlld schedule\n");
}

static void keeps_tracepoint_fields_registers_and_stacks(void **state)
{
	(void)state;
	struct error error;
	struct trace_format *format = trace_format_load("syscalls", "sys_exit_getppid", &error);

	assert_non_null(format);
	struct layout layout = { .name = "syscalls:sys_exit_getppid",
				 .attr = sampling(PERF_TYPE_TRACEPOINT, format->id, 1,
						  PERF_SAMPLE_RAW),
				 .format = format };
	AUTO_TEXT struct text log = { 0 };
	char expected[64];

	copy_stacks(&layout.attr, 8192);
	record(&log, &layout.attr, "$S/frameless call");
	write_members(&layout, 1, ALL_MEMBERS, &log);
	trace_format_destroy(format);
	snprintf(expected, sizeof(expected), "syscalls:sys_exit_getppid: 0x%x\n", getpid());
	assert_contains(perf("script -F event,trace"), expected);
	assert_contains(perf("script -F uregs"), "ABI:2 ");
	perf("script --no-inline -F ip,sym");
	assert_contains(shell("awk '{ printf \"%%s \", $2 }' out"), " leaf middle outer main ");
}

static void keeps_frame_pointer_stacks_and_addresses(void **state)
{
	(void)state;
	const struct layout layout = { .name = "faults",
				       .attr = timer(PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN) };
	const uint64_t tail[] = { 0xabcdef, 3, PERF_CONTEXT_USER, 0x111, 0x222 };
	AUTO_TEXT struct text log = { 0 };

	add_sample(&log, 0, 1, tail, sizeof(tail));
	write_members(&layout, 1, ALL_MEMBERS, &log);
	assert_string_equal(perf("script -F addr,ip"), "abcdef\n111\n222\n\n");
}

static void shortens_a_stack_that_fills_its_record(void **state)
{
	(void)state;
	struct layout layout = { .name = "clock",
				 .attr = timer(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR) };
	static const uint64_t tail[] = { 65472, [8185] = 65472, PERF_SAMPLE_REGS_ABI_64, 0x1234 };
	AUTO_TEXT struct text log = { 0 };

	layout.attr.perf.sample_regs_intr = 1;
	add_sample(&log, 0, 1, tail, sizeof(tail));
	write_members(&layout, 1, ALL_MEMBERS, &log);
	assert_contains(perf("script -F iregs"), ":0x1234\n");
	assert_contains(perf("script -D -F time"), "ustack: size 65440");
}

static void holds_a_set_or_one_member_with_its_losses(void **state)
{
	(void)state;
	const struct layout layouts[] = { { .name = "one", .attr = timer(0) },
					  { .name = "two", .attr = timer(PERF_SAMPLE_ADDR) } };
	AUTO_TEXT struct text log = { 0 };

	add_sample(&log, 0, 1, NULL, 0);
	add_sample(&log, 1, 2, &(uint64_t){ 5 }, 8);
	log_add(&log, (struct entry){ .kind = ENTRY_LOST_SAMPLES, .member = 1, .time = 3 },
		&(uint64_t){ 42 }, 8);
	log_add(&log, (struct entry){ .kind = ENTRY_THROTTLE, .member = 1, .time = 4 }, NULL, 0);
	add_sample(&log, 0, 5, NULL, 0);
	write_members(layouts, 2, ALL_MEMBERS, &log);
	assert_contains(perf("script -F event"), "one:\ntwo:\none:\n");
	write_members(layouts, 2, 0, &log);
	assert_string_equal(perf("script -F event --show-lost-events"), "one:\none:\n");
	write_members(layouts, 2, 1, &log);
	assert_contains(perf("script -F event --show-lost-events"),
			"two:\nPERF_RECORD_LOST lost 42\n");
	assert_contains(perf("report --stdio"), "Total Lost Samples: 42\n");
	assert_contains(perf("report --stats"), "\nTHROTTLE events: 1 ");
}

static void holds_many_rounds_of_samples(void **state)
{
	(void)state;
	const struct layout layout = { .name = "clock", .attr = timer(0) };
	AUTO_TEXT struct text log = { 0 };

	for (uint64_t time = 1; time <= 100000; time++)
		add_sample(&log, 0, time, NULL, 0);
	write_members(&layout, 1, ALL_MEMBERS, &log);
	assert_contains(perf("report --stdio"), "Event count (approx.): 100000\n");
	assert_null(strstr(text_string(&scene.output), "Warning"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(script_shows_each_sample),
		SCENE_TEST(lists_build_ids),
		SCENE_TEST(names_the_kernel_and_tasks_from_before_the_log),
		SCENE_TEST(keeps_tracepoint_fields_registers_and_stacks),
		SCENE_TEST(keeps_frame_pointer_stacks_and_addresses),
		SCENE_TEST(shortens_a_stack_that_fills_its_record),
		SCENE_TEST(holds_a_set_or_one_member_with_its_losses),
		SCENE_TEST(holds_many_rounds_of_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
