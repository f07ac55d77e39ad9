#include "spec_support.h"

#include "show/catalog_show.h"

#if defined(HAVE_LIBPFM) && defined(__x86_64__)
#define HAS_SKYLAKE_NAMES true
#else
#define HAS_SKYLAKE_NAMES false
#endif

static void need_names(void)
{
	skip_for(!HAS_SKYLAKE_NAMES, "Skylake's names need libpfm4 on x86-64");
}

static void names_encode_as_the_vendor_says(void **state)
{
	static const struct {
		const char *text;
		uint64_t config;
		bool user_only;
	} rows[] = {
		{ "INST_RETIRED:ANY_P", 0xc0, false },
		{ "mem_load_retired.l3_miss:u", 0x20d1, true },
		{ "skl::BR_MISP_RETIRED:ALL_BRANCHES/period=9/uD", 0xc5, true },
		{ "UOPS_ISSUED:ANY:c=1:i", 0x180010e, false },
		{ "UOPS_ISSUED:ANY:c=1:e", 0x104010e, false },
		{ "UOPS_ISSUED:ANY:u=1", 0x10e, true },
		{ "UOPS_ISSUED:ANY,umask=2", 0x20e, false },
	};

	(void)state;
	need_names();
	FOR_EACH_ROW(row, rows) {
		AUTO_SPEC struct event_spec spec = parse_event(fixture(SERVER), NULL, row->text);
		const struct perf_event_attr *attr = &spec.encodings->attr.perf;

		expect_number(row->text, attr->type, PERF_TYPE_RAW);
		expect_number(row->text, attr->config, row->config);
		expect_number(row->text, attr->exclude_kernel, row->user_only);
		assert_false(attr->exclude_guest || attr->exclude_user || attr->exclusive);
	}
}

static void mistakes_are_explained(void **state)
{
	(void)state;
	need_names();
	EXPECT_REFUSED(fixture(SERVER), "cpu",
		       { "UOPS_ISUED:ANY", ENOENT, "did you mean \"UOPS_ISSUED:ANY\"" },
		       { "UOPS_ISSUED:NONE", EINVAL, "unit masks" });
	EXPECT_REFUSED(fixture(SERVER), "software", { "UOPS_ISSUED:ANY", ENOENT, "under cpu/" });
	/* The names of one model must not be opened on two kinds of core. */
	EXPECT_REFUSED(fixture(BOARD), "cpu", { "UOPS_ISSUED:ANY", ENOENT, "no event" });
}

static void available_has_descriptions(void **state)
{
	AUTO_TEXT struct text out = { 0 };
	struct error error;

	(void)state;
	need_names();
	assert_true(catalog_show_available(&out, fixture(SERVER),
					   catalog_directory(fixture(SERVER), "cpu"), &error));
	const char *line = strstr(text_string(&out), "\nUOPS_ISSUED:ANY\t");

	assert_true(line && strcspn(line + 1, "\n") > 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_encode_as_the_vendor_says),
		cmocka_unit_test(mistakes_are_explained),
		cmocka_unit_test(available_has_descriptions),
	};

	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
