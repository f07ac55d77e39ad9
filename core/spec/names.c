#include "spec/names.h"

#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>

bool string_list_add_bytes(struct string_list *list, const char *bytes, size_t size)
{
	char *copy = strndup(bytes, size);
	char **slot = copy ? ARRAY_PUSH(list->items, list->count) : NULL;

	if (!slot) {
		free(copy);
		errno = ENOMEM;
		return false;
	}
	*slot = copy;
	return true;
}

bool string_list_add(struct string_list *list, const char *string)
{
	return string_list_add_bytes(list, string, strlen(string));
}

bool string_list_add_directory(struct string_list *list, int parent, const char *path)
{
	AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	ssize_t size = -1;

	while (fd >= 0 && (size = getdents64(fd, entries, sizeof(entries))) > 0)
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (entry->d_name[0] != '.' && !string_list_add(list, entry->d_name))
				return false;
			at += entry->d_reclen;
		}
	if (size == 0 && list->count)
		qsort(list->items, list->count, sizeof(*list->items), names_compare);
	return size == 0;
}

void string_list_deinit(struct string_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct string_list){ 0 };
}

static const void *item_at(struct names names, size_t index)
{
	return (const char *)names.items + index * names.item_size;
}

const char *names_at(struct names names, size_t index)
{
	return *(const char *const *)item_at(names, index);
}

const void *names_find(struct names names, const char *wanted)
{
	const void *found = NULL;
	size_t fitting = 0;

	for (size_t i = 0; i < names.count; i++) {
		if (strcasecmp(names_at(names, i), wanted) != 0)
			continue;
		found = item_at(names, i);
		if (strcmp(names_at(names, i), wanted) == 0)
			return found;
		fitting++;
	}
	return fitting == 1 ? found : NULL;
}

void names_offer(struct names names, struct suggestion *suggestion)
{
	for (size_t i = 0; i < names.count; i++)
		suggestion_offer(suggestion, names_at(names, i));
}

void names_tell(struct names names, struct error *error)
{
	if (!names.count)
		error_append(error, "none");
	for (size_t i = 0; i < names.count; i++)
		error_append(error, "%s%s", i ? ", " : "", names_at(names, i));
}

int names_compare(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool string_replace(char **owner, const char *string, struct error *error)
{
	char *copy = string ? strdup(string) : NULL;

	if (string && !copy)
		return fail_memory(error);
	free(*owner);
	*owner = copy;
	return true;
}

bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}
