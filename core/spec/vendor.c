#include "spec/vendor.h"

#ifdef HAVE_LIBPFM

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* libpfm4 is not thread-safe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Takes the lock if it returns true. The tables cost memory, so they wait for a first use. */
static bool enter(const struct catalog *catalog)
{
	if (!catalog_directory(catalog, "cpu") ||
	    (strcmp(catalog->sysfs_path, SYSFS_PMUS) != 0 && !getenv("LIBPFM_FORCE_PMU")))
		return false;
	pthread_mutex_lock(&lock);
	if (pfm_initialize() == PFM_SUCCESS)
		return true;
	pthread_mutex_unlock(&lock);
	return false;
}

/* Not the library's own copy of perf's generic names and tracepoints. */
static bool describe_hardware(pfm_pmu_t id, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
	return pfm_get_pmu_info(id, info) == PFM_SUCCESS && info->is_present &&
	       (info->type == PFM_PMU_TYPE_CORE || info->type == PFM_PMU_TYPE_UNCORE);
}

static bool describe_event(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

/* The raw type says nothing of which core, so it stands only for a core PMU that is alone. */
static const struct pmu *pmu_of_type(const struct catalog *catalog, uint32_t type)
{
	const struct pmu_directory *cpu = catalog_directory(catalog, "cpu");

	if (type == PERF_TYPE_RAW && cpu->pmu_count == 1)
		return cpu->pmus[0];
	for (size_t i = 0; i < catalog->pmu_count; i++)
		if (catalog->pmus[i].type == type)
			return &catalog->pmus[i];
	return NULL;
}

static int encode(const struct catalog *catalog, const char *name, struct vendor_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	const int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
						     PFM_OS_PERF_EVENT, &request);
	pfm_event_info_t info;
	pfm_pmu_info_t model;

	if (status != PFM_SUCCESS)
		return status;
	if (!describe_event(request.idx, &info) || !describe_hardware(info.pmu, &model))
		return PFM_ERR_NOTFOUND;
	*event = (struct vendor_event){
		.pmu = pmu_of_type(catalog, attr.type),
		.config = attr.config,
		.config1 = attr.config1,
		.config2 = attr.config2,
		.exclude_user = attr.exclude_user,
		.exclude_kernel = attr.exclude_kernel,
		.exclude_host = attr.exclude_host,
	};
	return PFM_SUCCESS;
}

bool vendor_find(const struct catalog *catalog, const char *name, struct vendor_event *event,
		 struct error *error)
{
	*event = (struct vendor_event){ 0 };
	if (!enter(catalog))
		return true;
	const int status = encode(catalog, name, event);

	pthread_mutex_unlock(&lock);
	if (status == PFM_SUCCESS || status == PFM_ERR_NOTFOUND || status == PFM_ERR_INVAL)
		return true;
	if (status == PFM_ERR_NOMEM)
		return fail_memory(error);
	return fail(
		error, EINVAL,
		"libpfm4 refuses \"%.100s\": %s; `available` lists each event with its unit masks",
		name, pfm_strerror(status));
}

struct walk {
	const struct catalog *catalog;
	const struct pmu *pmu;
	vendor_visitor *visit;
	void *context;
	bool is_other_pmu;
};

/* Only names that encode as they stand are shown, and without MODEL:: where that is the same. */
static void visit_name(struct walk *walk, const pfm_pmu_info_t *model, const char *event,
		       const char *mask, const char *description)
{
	struct vendor_event encoded, unqualified;
	char name[256];

	snprintf(name, sizeof(name), "%s::%s%s%s", model->name, event, *mask ? ":" : "", mask);
	if (encode(walk->catalog, name, &encoded) != PFM_SUCCESS)
		return;
	walk->is_other_pmu = encoded.pmu != walk->pmu;
	if (walk->is_other_pmu)
		return;
	const char *short_name = name + strlen(model->name) + strlen("::");
	const bool is_enough = encode(walk->catalog, short_name, &unqualified) == PFM_SUCCESS &&
			       unqualified.pmu == encoded.pmu &&
			       unqualified.config == encoded.config &&
			       unqualified.config1 == encoded.config1;

	walk->visit(walk->context, is_enough ? short_name : name, description ? description : "");
}

static void visit_event(struct walk *walk, const pfm_pmu_info_t *model, int index)
{
	pfm_event_info_t event;

	if (!describe_event(index, &event))
		return;
	visit_name(walk, model, event.name, "", event.desc);
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			visit_name(walk, model, event.name, mask.name, mask.desc);
	}
}

void vendor_each(const struct catalog *catalog, const struct pmu *pmu, vendor_visitor *visit,
		 void *context)
{
	pfm_pmu_info_t model;

	if (!enter(catalog))
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		struct walk walk = { catalog, pmu, visit, context, false };

		if (!describe_hardware(id, &model))
			continue;
		for (int i = model.first_event; i >= 0 && !walk.is_other_pmu;
		     i = pfm_get_event_next(i))
			visit_event(&walk, &model, i);
	}
	pthread_mutex_unlock(&lock);
}

void vendor_tell_absence(struct error *error)
{
	(void)error;
}

#else

bool vendor_find(const struct catalog *catalog, const char *name, struct vendor_event *event,
		 struct error *error)
{
	(void)catalog, (void)name, (void)error;
	*event = (struct vendor_event){ 0 };
	return true;
}

void vendor_each(const struct catalog *catalog, const struct pmu *pmu, vendor_visitor *visit,
		 void *context)
{
	(void)catalog, (void)pmu, (void)visit, (void)context;
}

void vendor_tell_absence(struct error *error)
{
	error->code = EOPNOTSUPP;
	error_append(error, "; vendors' names need libpfm4, which this build lacks");
}

#endif
