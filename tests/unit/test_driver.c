#include "spec_support.h"

enum {
	DEFAULTS = 1 << 28 | 1 << 14 /* timestamp and contextid */
};

static void settings_become_bits(void **state)
{
	static const struct {
		const char *event, *settings, *sink, *configuration;
		uint64_t config, config2;
	} rows[] = {
		{ "cs_etm//u", "", NULL, NULL, DEFAULTS, 0 },
		{ "cs_etm//u", "sink=20070000.etr", "20070000.etr", NULL, DEFAULTS, 0xaabbccdd },
		{ "cs_etm//u", "@sink = tmc_etf0", "tmc_etf0", NULL, DEFAULTS, 0x1234 },
		{ "cs_etm/@20070000.etr/u", "", "20070000.etr", NULL, DEFAULTS, 0xaabbccdd },
		{ "cs_etm/@sink=20070000.etr/", "@tmc_etf0", "tmc_etf0", NULL, DEFAULTS, 0x1234 },
		{ "sink=tmc_etf0", "sinkid=0", NULL, NULL, DEFAULTS, 0 },
		{ "cs_etm//", "autofdo preset=2\ncycacc,@timestamp=0", NULL, "autofdo", 0x5002,
		  0x7700000000 },
		{ "cs_etm/autofdo/", "preset=1", NULL, "autofdo", DEFAULTS | 1, 0x7700000000 },
		{ "preset=1", "configuration=autofdo", NULL, "autofdo", DEFAULTS | 1,
		  0x7700000000 },
	};
	struct error error;

	(void)state;
	FOR_EACH_ROW(row, rows) {
		AUTO_SPEC struct event_spec spec =
			parse_event(fixture(BOARD), "cs_etm", row->event);

		assert_true(driver_settings_check(spec.directory, row->settings, &error));
		assert_true(event_spec_configure_driver(&spec, row->settings, &error));
		expect_number(row->settings, spec.encodings->attr.perf.config, row->config);
		expect_number(row->settings, spec.encodings->attr.perf.config2, row->config2);
		expect_text(row->settings, spec.sink, row->sink);
		expect_text(row->settings, spec.configuration, row->configuration);
		expect_text(row->settings, spec.text, row->event);
	}
}

static void bad_settings_are_refused_with_or_without_an_event(void **state)
{
	static const struct {
		const char *directory, *event;
		struct refusal refusal;
	} rows[] = {
		{ "cs_etm", "//", { "sink=etr9", ENOENT, "20070000.etr, tmc_etf0" } },
		{ "cs_etm", "//", { "@etr9", ENOENT, "20070000.etr, tmc_etf0" } },
		{ "cs_etm", "//", { "sinkid=5", ENOENT, "20070000.etr, tmc_etf0" } },
		{ "cs_etm", "//", { "configuration=x", ENOENT, "autofdo" } },
		{ "cs_etm", "//", { "cycac=1", EINVAL, "did you mean \"cycacc\"" } },
		{ "cs_etm", "//", { "preset=16", EINVAL, "the maximum is 15" } },
		{ "cs_etm", "//", { "sink=", EINVAL, "KEY=VALUE" } },
		{ "arm_spe_0",
		  "arm_spe//",
		  { "sink=tmc_etf0", EINVAL, "its settings are: jitter" } },
		{ "software", "cs", { "a=1", EINVAL, "no driver settings" } },
	};
	struct error error;

	(void)state;
	FOR_EACH_ROW(row, rows) {
		AUTO_SPEC struct event_spec spec =
			parse_event(fixture(BOARD), row->directory, row->event);

		expect_refusal(driver_settings_check(spec.directory, row->refusal.text, &error),
			       &error, &row->refusal);
		expect_refusal(event_spec_configure_driver(&spec, row->refusal.text, &error),
			       &error, &row->refusal);
	}
	EXPECT_REFUSED(fixture(BOARD), "cs_etm",
		       { "cs_etm/@etr9/u", ENOENT, "20070000.etr, tmc_etf0" });
}

static void settings_that_would_be_ignored_are_refused(void **state)
{
	AUTO_SPEC struct event_spec trace = parse_event(fixture(BOARD), "cs_etm", "//u");
	AUTO_SPEC struct event_spec generic = parse_event(fixture(SERVER), "cpu", "cycles");
	struct error error;

	(void)state;
	expect_refusal(event_spec_configure_driver(&trace, "preset=1", &error), &error,
		       &(struct refusal){ "preset=1", EINVAL, "autofdo" });
	expect_refusal(event_spec_configure_driver(&generic, "edge", &error), &error,
		       &(struct refusal){ "edge", EINVAL, "generic event" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(settings_become_bits),
		cmocka_unit_test(bad_settings_are_refused_with_or_without_an_event),
		cmocka_unit_test(settings_that_would_be_ignored_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
