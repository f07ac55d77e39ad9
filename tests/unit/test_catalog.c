#include "spec_support.h"

#include "show/attr_show.h"
#include "show/catalog_show.h"
#include "spec/pmu.h"

static void expect_within(struct text *text, const char *part)
{
	if (!strstr(text_string(text), part))
		fail_msg("\"%s\" is not in:\n%s", part, text_string(text));
}

static void directories_stand_for_their_pmus(void **state)
{
	AUTO_TEXT struct text out = { 0 };

	(void)state;
	catalog_show_pmus(&(struct emitter){ .out = &out, .style = EMIT_WORDS }, fixture(BOARD));
	catalog_show_pmus(&(struct emitter){ .out = &out, .style = EMIT_WORDS }, fixture(SERVER));
	expect_within(&out, "pmu=arm_spe_0 type=12 kind=trace cpus=2-3\n"
			    "pmu=big type=11 kind=core cpus=2-3\n"
			    "pmu=cpu kind=core cpus=0-3 pmus=big,little types=11,10\n");
	expect_within(
		&out,
		"pmu=uncore_imc kind=uncore cpus=0,4 pmus=uncore_imc_0,uncore_imc_1 types=10,11\n");
	assert_null(catalog_directory(fixture(GUEST), "cpu"));
	assert_null(catalog_directory(fixture(GUEST), "kprobe"));
}

static void info_describes_the_pmu(void **state)
{
	AUTO_TEXT struct text out = { 0 };
	struct emitter emitter = { .out = &out, .style = EMIT_KEYS };

	(void)state;
	catalog_show_info(&emitter, catalog_directory(fixture(BOARD), "cs_etm"));
	catalog_show_info(&emitter, catalog_directory(fixture(SERVER), "cpu"));
	expect_within(
		&out,
		"\nsinks:\t20070000.etr,tmc_etf0\nconfigurations:\tautofdo\nfilter_slots:\t3\n");
	expect_within(&out, "\ncaps.max_precise:\t3\nformat.edge:\tconfig:18\nformat.event:"
			    "\tconfig:0-7,32-35\n");
	expect_within(&out, register_name(registers_here()->architecture, 1));
}

static size_t count_available(const struct catalog *catalog, const char *directory)
{
	AUTO_TEXT struct text out = { 0 };
	struct error error;
	size_t count = 0;

	assert_true(catalog_show_available(&out, catalog, catalog_directory(catalog, directory),
					   &error));
	AUTO_FREE char *lines = text_take(&out);

	for (char *rest = lines, *line; *(line = strsep(&rest, "\n")); count++) {
		AUTO_SPEC struct event_spec spec =
			parse_event(catalog, directory, strsep(&line, "\t"));

		assert_non_null(spec.name);
	}
	return count;
}

static void every_available_name_parses(void **state)
{
	(void)state;
	assert_int_equal(count_available(fixture(SERVER), "software"), 17);
	assert_int_equal(count_available(fixture(SERVER), "uncore_imc"), 2);
	assert_int_equal(count_available(fixture(BOARD), "big"),
			 count_available(fixture(BOARD), "cpu") + 1);
	need_tracefs();
	assert_true(count_available(fixture(SERVER), "tracepoint") > 100);
}

static void a_malformed_file_costs_only_itself(void **state)
{
	static const char *const files[][2] = {
		{ "untyped/format/event", "config:0" },
		{ "p/type", "30" },
		{ "p/cpumask", "x" },
		{ "p/format/event", "config:0-7\n\n" },
		{ "p/format/far", "config:64" },
		{ "p/format/word", "config9:0" },
		{ "p/format/name", "config1:0-3" },
		{ "p/events/good", "event=0x02" },
		{ "p/events/good.snapshot", "1" },
		{ "p/events/good.per-pkg", "1" },
		{ "p/events/wide", "event=0x100" },
		{ "p/events/odd", "far=1" },
		{ "p/events/scaled", "event=1" },
		{ "p/events/scaled.scale", "much" },
	};

	FOR_EACH_ROW(file, files)
		put_file(*state, (*file)[0], (*file)[1]);
	struct catalog *catalog = load_catalog(*state);
	AUTO_SPEC struct event_spec spec = parse_event(catalog, "p", "good,name=5");

	assert_int_equal(catalog->pmu_count, 1);
	assert_int_equal(catalog->pmus->field_count, 2);
	assert_true(catalog->pmus->has_cpus && !cpus_count(&catalog->pmus->cpus));
	assert_true(spec.is_gauge);
	assert_int_equal(spec.encodings->attr.perf.config1, 5);
	EXPECT_REFUSED(catalog, "p", { "wide", EINVAL, "sysfs defines" },
		       { "odd", EINVAL, "no field \"far\"" }, { "scaled", ENOENT, "no event" },
		       { "good.snapshot", ENOENT, "no event" },
		       { "good.per-pkg", ENOENT, "no event" });
	ref_put(&catalog->ref);
}

static void a_sum_has_the_siblings_numbered_in_hex(void **state)
{
	static const char *const names[] = { "amd_df", "dwc_rootport_3018", "dwc_rootport_30a8",
					     "dwc_rootport_c0" };
	char path[64];

	FOR_EACH_ROW(name, names) {
		snprintf(path, sizeof(path), "%s/type", *name);
		put_file(*state, path, "30");
		snprintf(path, sizeof(path), "%s/cpumask", *name);
		put_file(*state, path, "0");
	}
	struct catalog *catalog = load_catalog(*state);

	assert_int_equal(catalog_directory(catalog, "dwc_rootport")->pmu_count, 3);
	assert_null(catalog_directory(catalog, "amd"));
	ref_put(&catalog->ref);
}

static void changes_are_noticed(void **state)
{
	static const char *const changes[][2] = {
		{ "u/type", "31" },
		{ "v/cpumask", "1" },
		{ "cs_etm/sinks/etr0", "0x1" },
		{ "cs_etm/events/afdo", "configid=0x1" },
	};

	put_file(*state, "cs_etm/type", "9");
	put_file(*state, "v/type", "32");
	put_file(*state, "v/cpumask", "0");
	FOR_EACH_ROW(change, changes) {
		struct catalog *catalog = load_catalog(*state);

		assert_true(catalog_is_current(catalog));
		put_file(*state, (*change)[0], (*change)[1]);
		assert_false(catalog_is_current(catalog));
		ref_put(&catalog->ref);
	}
}

static void the_attribute_is_shown_whole(void **state)
{
	AUTO_TEXT struct text out = { 0 };
	struct emitter emitter = { .out = &out, .style = EMIT_KEYS };
	union attr attr = { .words = { [136 / 8] = 44 } };

	(void)state;
	attr.perf.type = PERF_TYPE_BREAKPOINT;
	attr.perf.bp_addr = 4096;
	attr.perf.sample_freq = 99;
	attr.perf.freq = attr.perf.sigtrap = 1;
	attr.perf.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_WEIGHT_STRUCT | UINT64_C(1) << 40;
	ATTR_AUX_ACTION(&attr) = AUX_RESUME;
	attr_show(&emitter, &attr);
	expect_within(&out, "perf_event-attr.type:\t5\n");
	expect_within(&out, ".config4:\t44\n");
	expect_within(&out, ".bp_addr:\t4096\n");
	expect_within(&out, ".sample_period:\t0\nperf_event-attr.sample_freq:\t99\n");
	expect_within(&out, ".sample_type:\tIP|TIME|WEIGHT_STRUCT|0x10000000000\n");
	expect_within(&out, ".read_format:\t0\n");
	expect_within(&out, ".sigtrap:\t1\n");
	expect_within(&out, ".aux_action:\t4\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(directories_stand_for_their_pmus),
		cmocka_unit_test(info_describes_the_pmu),
		cmocka_unit_test(every_available_name_parses),
		SCRATCH_TEST(a_malformed_file_costs_only_itself),
		SCRATCH_TEST(a_sum_has_the_siblings_numbered_in_hex),
		SCRATCH_TEST(changes_are_noticed),
		cmocka_unit_test(the_attribute_is_shown_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
