/* An input is the files of one PMU, in the order of `files` and separated by |. */
#include "fuzz.h"
#include "round_trip.h"

#include "show/catalog_show.h"

#include <fcntl.h>
#include <sys/stat.h>

static const char *const directories[] = { "cs_etm", "cs_etm/format", "cs_etm/events",
					   "cs_etm/caps", "cs_etm/sinks" };
static const char *const files[] = {
	"cs_etm/type",
	"cs_etm/format/event",
	"cs_etm/format/sinkid",
	"cs_etm/events/a",
	"cs_etm/events/a.scale",
	"cs_etm/events/a.unit",
	"cs_etm/cpumask",
	"cs_etm/sinks/s",
	"cs_etm/caps/c",
	"cs_etm/nr_addr_filters",
	"cs_etm/format/configid",
};
static char path[] = "/tmp/pmufs-fuzz-XXXXXX";
static int root = -1;

static void remove_tree(void)
{
	for (size_t i = ARRAY_LENGTH(directories); i--;)
		unlinkat(root, directories[i], AT_REMOVEDIR);
	rmdir(path);
}

static void make_tree(void)
{
	require(mkdtemp(path), "a scratch directory is made", path, "");
	root = open(path, O_PATH | O_CLOEXEC);
	for (size_t i = 0; i < ARRAY_LENGTH(directories); i++)
		mkdirat(root, directories[i], 0700);
	atexit(remove_tree);
}

static void write_files(const uint8_t *data, size_t size)
{
	for (size_t i = 0, at = 0; i < ARRAY_LENGTH(files) && at < size; i++) {
		AUTO_CLOSE int fd = openat(root, files[i], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		const uint8_t *bar = memchr(data + at, '|', size - at);
		const size_t length = bar ? (size_t)(bar - data) - at : size - at;

		require(write(fd, data + at, length) == (ssize_t)length, "a file is written",
			files[i], "");
		at += length + 1;
	}
}

static void use(const struct catalog *catalog, const struct pmu_directory *directory)
{
	static const char *const events[] = { "a", "a,event=1", "@s", "event=0xff,@a" };
	AUTO_TEXT struct text out = { 0 };
	struct error error;

	catalog_show_info(&(struct emitter){ .out = &out, .style = EMIT_JSON }, directory);
	require(!strchr(text_string(&out), '\n')[1], "info in JSON is one line", "",
		text_string(&out));
	require(catalog_show_available(&out, catalog, directory, &error), "available is shown", "",
		"");
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
		check_event(catalog, directory, events[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error = { 0 };

	if (root < 0)
		make_tree();
	write_files(data, size);
	struct catalog *catalog = catalog_load(path, &error);

	require(catalog && catalog_is_current(catalog), "a malformed file costs only itself", "",
		error.text);
	for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
		unlinkat(root, files[i], 0);
	if (catalog->directory_count)
		use(catalog, catalog->directories);
	ref_put(&catalog->ref);
	return 0;
}
