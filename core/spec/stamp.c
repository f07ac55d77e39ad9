/* Tells cheaply whether sysfs has changed, since it sends no notice and keeps no times. */
#include "spec/pmu.h"

#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

/* FNV-1a */
static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

/* The inode number tells a PMU that went and came back, perhaps with another type. */
uint64_t stamp_of_directory(int parent, const char *path)
{
	AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	uint64_t stamp = 0;
	ssize_t size;

	while (fd >= 0 && (size = getdents64(fd, entries, sizeof(entries))) > 0)
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			stamp += hash_bytes(entry->d_ino, entry->d_name, strlen(entry->d_name));
			at += entry->d_reclen;
		}
	return stamp;
}

static uint64_t stamp_of_file(int parent, const char *path)
{
	AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char contents[4096];
	const ssize_t size = fd < 0 ? -1 : read(fd, contents, sizeof(contents));

	return size < 0 ? 0 : hash_bytes(1, contents, (size_t)size);
}

uint64_t stamp_of_pmu(const struct pmu *pmu, int root)
{
	char path[PATH_MAX];
	uint64_t stamp = 0;

	if (pmu->has_cpus) {
		snprintf(path, sizeof(path), "%s/%s", pmu->name, pmu->cpus_file);
		stamp = stamp_of_file(root, path);
	}
	if (pmu_is_coresight(pmu))
		stamp += stamp_of_directory(root, "cs_etm/sinks") +
			 stamp_of_directory(root, "cs_etm/events");
	return stamp;
}
