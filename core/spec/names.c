#include "spec/names.h"

#include <strings.h>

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
