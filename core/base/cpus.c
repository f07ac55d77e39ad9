#include "base/cpus.h"

#include "base/file.h"
#include "base/memory.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

void cpus_add(struct cpus *cpus, int cpu)
{
	cpus->bits[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool cpus_has(const struct cpus *cpus, int cpu)
{
	return cpu >= 0 && cpu < CPUS_MAX && cpus->bits[cpu / 64] >> cpu % 64 & 1;
}

int cpus_next(const struct cpus *cpus, int after)
{
	for (int cpu = after + 1; cpu < CPUS_MAX; cpu = (cpu | 63) + 1) {
		const uint64_t rest = cpus->bits[cpu / 64] >> cpu % 64;

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

size_t cpus_count(const struct cpus *cpus)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(cpus->bits); i++)
		count += (size_t)__builtin_popcountll(cpus->bits[i]);
	return count;
}

void cpus_intersect(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_LENGTH(cpus->bits); i++)
		cpus->bits[i] &= other->bits[i];
}

void cpus_unite(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_LENGTH(cpus->bits); i++)
		cpus->bits[i] |= other->bits[i];
}

/* Returns -1 for anything but a CPU's number. */
static int scan_cpu(const char **list)
{
	char *end;

	if (!isdigit((unsigned char)**list))
		return -1;
	const unsigned long cpu = strtoul(*list, &end, 10);

	*list = end;
	return cpu < CPUS_MAX ? (int)cpu : -1;
}

bool cpus_parse(struct cpus *cpus, const char *list)
{
	*cpus = (struct cpus){ 0 };
	while (*list) {
		const int first = scan_cpu(&list);
		int last = first;

		if (*list == '-') {
			list++;
			last = scan_cpu(&list);
		}
		if (first < 0 || last < first || (*list && (*list++ != ',' || !*list)))
			return false;
		for (int cpu = first; cpu <= last; cpu++)
			cpus_add(cpus, cpu);
	}
	return true;
}

void cpus_show(const struct cpus *cpus, struct text *out)
{
	const char *separator = "";

	FOR_EACH_CPU(cpu, cpus) {
		if (!cpus_has(cpus, cpu - 1))
			text_printf(out, "%s%d", separator, cpu);
		else if (!cpus_has(cpus, cpu + 1))
			text_printf(out, "-%d", cpu);
		separator = ",";
	}
}

bool cpus_of_machine(struct cpus *cpus, const char *which)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/%s", which);
	AUTO_FREE char *list = file_read(AT_FDCWD, path);

	return list && cpus_parse(cpus, list);
}
