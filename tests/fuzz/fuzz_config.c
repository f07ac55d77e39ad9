/* An input is a directory's name, a space, and an event or a driver setting. */
#include "fuzz.h"
#include "round_trip.h"

static void check_driver(const struct catalog *catalog, const struct pmu_directory *directory,
			 const char *settings)
{
	struct error error = { 0 };
	struct event_spec spec;

	if (!driver_settings_check(directory, settings, &error))
		refused(settings, &error);
	if (!event_spec_parse(&spec, "config=1", &(struct spec_context){ catalog, directory, NULL },
			      &error))
		return;
	if (!event_spec_configure_driver(&spec, settings, &error))
		refused(settings, &error);
	event_spec_deinit(&spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error;
	AUTO_FREE char *name = clean_lines((const char *)data, size, &error);
	char *rest = name;

	if (!strsep(&rest, " ") || !rest)
		return 0;
	AUTO_FREE char *text = cleaned(rest);

	for (enum machine machine = SERVER; machine <= BOARD; machine++) {
		const struct pmu_directory *directory = catalog_directory(fixture(machine), name);

		if (directory || strcmp(name, "-") == 0)
			check_event(fixture(machine), directory, text);
		if (directory)
			check_driver(fixture(machine), directory, text);
	}
	return 0;
}
