#pragma once

#include "base/cpus.h"
#include "base/error.h"
#include "base/ref.h"

#define SYSFS_PMUS "/sys/bus/event_source/devices"

enum pmu_kind {
	PMU_SOFTWARE,
	PMU_TRACEPOINT,
	PMU_BREAKPOINT,
	PMU_UPROBE,
	PMU_KPROBE,
	PMU_CORE,
	PMU_UNCORE, /* counts a part of the machine, never a task */
	PMU_TRACE,  /* writes an AUX trace */
	PMU_OTHER,  /* follows tasks, but is not the core PMU: msr, ibs_op */
};

/* One PMU, as sysfs describes it. */
struct pmu {
	char *name;
	uint32_t type;
	enum pmu_kind kind;
	bool has_cpus; /* it can be opened on `cpus` only */
	struct cpus cpus;
	unsigned int address_filter_slots;
};

/* A directory of the mount: a PMU, or `cpu` or a sum such as `uncore_imc` standing for several. */
struct pmu_directory {
	char *name;
	const struct pmu **pmus;
	size_t pmu_count;
};

/* The machine's PMUs at one moment. It never changes, so any thread may read it. */
struct catalog {
	struct ref ref;
	struct pmu *pmus;
	size_t pmu_count;
	struct pmu_directory *directories; /* sorted by name */
	size_t directory_count;
};

/* Returns one reference, or NULL. */
struct catalog *catalog_load(const char *sysfs_path, struct error *error);
/* False once a PMU, a sink or a configuration has come or gone, or a PMU's CPUs have moved. */
bool catalog_is_current(const struct catalog *catalog);
const struct pmu_directory *catalog_directory(const struct catalog *catalog, const char *name);
