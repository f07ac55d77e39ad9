#include "spec/catalog.h"

#include "base/directory.h"
#include "base/memory.h"
#include "spec/pmu.h"
#include "spec/scan.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

static void catalog_release(struct ref *ref)
{
	struct catalog *catalog = CONTAINER_OF(ref, struct catalog, ref);

	for (size_t i = 0; i < catalog->directory_count; i++) {
		free(catalog->directories[i].name);
		free(catalog->directories[i].pmus);
	}
	for (size_t i = 0; i < catalog->pmu_count; i++)
		pmu_deinit(&catalog->pmus[i]);
	free(catalog->directories);
	free(catalog->pmus);
	free(catalog->sysfs_path);
	free(catalog);
}

static bool load_pmus(struct catalog *catalog)
{
	AUTO_CLOSE int root = open(catalog->sysfs_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_STRINGS struct string_list names = { 0 };

	if (root < 0)
		return false;
	catalog->stamp = stamp_of_directory(root, ".");
	if (!directory_list(root, ".", &names))
		return false;
	struct pmu *pmus = catalog->pmus = calloc(names.count + 1, sizeof(*pmus));

	catalog->pmu_count = 0;
	for (size_t i = 0; pmus && i < names.count; i++) {
		const enum pmu_outcome outcome =
			pmu_init(&pmus[catalog->pmu_count], root, names.items[i]);

		if (outcome == PMU_FAILED)
			return false;
		if (outcome == PMU_LOADED)
			catalog->pmu_count++;
	}
	return pmus;
}

static bool add_to_directory(struct catalog *catalog, const char *name, const struct pmu *pmu)
{
	struct pmu_directory *directory = NULL;

	for (size_t i = catalog->directory_count; i-- && !directory;)
		if (strcmp(catalog->directories[i].name, name) == 0)
			directory = &catalog->directories[i];
	if (!directory) {
		directory = ARRAY_PUSH(catalog->directories, catalog->directory_count);
		if (!directory)
			return false;
		directory->name = strdup(name);
	}
	const struct pmu **slot = ARRAY_PUSH(directory->pmus, directory->pmu_count);

	if (slot)
		*slot = pmu;
	return slot && directory->name;
}

/* The length of an uncore PMU's name before a last _SUFFIX made of `digits`; 0 if it has none. */
static size_t stem_length(const struct pmu *pmu, const char *digits)
{
	const char *suffix = strrchr(pmu->name, '_');

	if (pmu->kind != PMU_UNCORE || !suffix || !suffix[1] ||
	    suffix[1 + strspn(suffix + 1, digits)])
		return 0;
	return (size_t)(suffix - pmu->name);
}

/* Some drivers number in hex, but a word such as the df of amd_df is no number. */
static size_t numbered_stem_length(const struct catalog *catalog, const struct pmu *pmu)
{
	const size_t length = stem_length(pmu, DIGITS "abcdef");

	for (size_t i = 0; length && i < catalog->pmu_count; i++)
		if (stem_length(&catalog->pmus[i], DIGITS) == length &&
		    strncmp(catalog->pmus[i].name, pmu->name, length) == 0)
			return length;
	return 0;
}

/* The directory in which a PMU is added to its siblings; false if there is none. */
static bool name_of_sum(const struct catalog *catalog, const struct pmu *pmu,
			char name[NAME_MAX + 1])
{
	const bool is_core = pmu->kind == PMU_CORE;
	const char *key = name;

	if (is_core)
		snprintf(name, NAME_MAX + 1, "cpu");
	else
		snprintf(name, NAME_MAX + 1, "%.*s", (int)numbered_stem_length(catalog, pmu),
			 pmu->name);
	return *name && (is_core || strcmp(name, "cpu") != 0) &&
	       !bsearch(&key, catalog->pmus, catalog->pmu_count, sizeof(*pmu), compare_names);
}

static bool make_directories(struct catalog *catalog)
{
	char sum[NAME_MAX + 1];

	for (size_t i = 0; i < catalog->pmu_count; i++) {
		const struct pmu *pmu = &catalog->pmus[i];

		if (!add_to_directory(catalog, pmu->name, pmu) ||
		    (name_of_sum(catalog, pmu, sum) && !add_to_directory(catalog, sum, pmu)))
			return false;
	}
	if (catalog->directory_count)
		qsort(catalog->directories, catalog->directory_count, sizeof(*catalog->directories),
		      compare_names);
	return true;
}

struct catalog *catalog_load(const char *sysfs_path, struct error *error)
{
	struct catalog *catalog = calloc(1, sizeof(*catalog));

	if (!catalog) {
		(void)fail_memory(error);
		return NULL;
	}
	ref_init(&catalog->ref, catalog_release);
	catalog->sysfs_path = strdup(sysfs_path);
	if (catalog->sysfs_path && load_pmus(catalog) && make_directories(catalog))
		return catalog;
	error_set(error, errno, "cannot read the PMUs in %.300s: %s", sysfs_path, strerror(errno));
	catalog_release(&catalog->ref);
	return NULL;
}

bool catalog_is_current(const struct catalog *catalog)
{
	AUTO_CLOSE int root = open(catalog->sysfs_path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root < 0 || stamp_of_directory(root, ".") != catalog->stamp)
		return false;
	for (size_t i = 0; i < catalog->pmu_count; i++)
		if (stamp_of_pmu(&catalog->pmus[i], root) != catalog->pmus[i].stamp)
			return false;
	return true;
}

const struct pmu_directory *catalog_directory(const struct catalog *catalog, const char *name)
{
	if (!catalog->directory_count)
		return NULL;
	return bsearch(&name, catalog->directories, catalog->directory_count,
		       sizeof(*catalog->directories), compare_names);
}

const struct pmu_directory *catalog_directory_of(const struct catalog *catalog,
						 const struct pmu *pmu)
{
	return catalog_directory(catalog, pmu->name);
}

static const struct pmu_directory *find_with(const struct catalog *catalog, const char *prefix,
					     const char *word, int length, const char *suffix)
{
	char name[2 * NAME_MAX];

	snprintf(name, sizeof(name), "%s%.*s%s", prefix, length, word, suffix);
	return names_find(NAMES(catalog->directories, catalog->directory_count), name);
}

const struct pmu_directory *catalog_find_directory(const struct catalog *catalog, const char *word)
{
	int length = (int)strnlen(word, NAME_MAX + 1);

	if (length > 2 && strcmp(word + length - 2, "_*") == 0)
		length -= 2;
	const struct pmu_directory *directory = find_with(catalog, "", word, length, "");

	if (!directory)
		directory = find_with(catalog, "uncore_", word, length, "");
	/* arm_spe is arm_spe_0, unless that would leave out a sibling. */
	if (!directory && !find_with(catalog, "", word, length, "_1"))
		directory = find_with(catalog, "", word, length, "_0");
	return directory;
}

bool directories_have_same_pmus(const struct pmu_directory *left, const struct pmu_directory *right)
{
	return left->pmu_count == right->pmu_count && left->pmus[0] == right->pmus[0];
}
