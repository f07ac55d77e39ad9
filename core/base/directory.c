#include "base/directory.h"

#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>

bool directory_each(int parent, const char *path, directory_visitor *visit, void *context)
{
	AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	ssize_t size = -1;

	while (fd >= 0 && (size = getdents64(fd, entries, sizeof(entries))) > 0)
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (entry->d_name[0] != '.' && !visit(context, entry->d_name, entry->d_ino))
				return false;
			at += entry->d_reclen;
		}
	return size == 0;
}

static bool add_name(void *names, const char *name, uint64_t inode)
{
	(void)inode;
	return string_list_add(names, name);
}

bool directory_list(int parent, const char *path, struct string_list *names)
{
	if (!directory_each(parent, path, add_name, names))
		return false;
	string_list_sort(names);
	return true;
}
