#include "kernel/holders_describe.h"

#include "base/memory.h"
#include "base/parse.h"

#include <stdio.h>
#include <string.h>

/* Kernels write perf_event_attr.config in hex; the first proposal had perf_event-attr, in decimal.
 */
static bool find_field(const char *fdinfo, const char *wanted, uint64_t *value)
{
	for (const char *line = fdinfo; line; line = strchr(line + 1, '\n')) {
		char name[16];
		char word[24];

		if (sscanf(line, " perf_event%*1[-_]attr.%15[^:]: %23s", name, word) == 2 &&
		    strcmp(name, wanted) == 0)
			return parse_u64(word, value);
	}
	return false;
}

void holder_parse_fdinfo(struct holder *holder, const char *fdinfo)
{
	static const char *const later_words[ATTR_CONFIG_WORDS - 1] = { "config1", "config2",
									"config3", "config4" };
	uint64_t type;

	if (!*fdinfo || !find_field(fdinfo, "type", &type) ||
	    !find_field(fdinfo, "config", &holder->config[0]))
		return;
	holder->is_known = true;
	holder->type = (uint32_t)type;
	/* A kernel shows only the words that it has. */
	for (size_t i = 0; i < ARRAY_LENGTH(later_words); i++)
		find_field(fdinfo, later_words[i], &holder->config[i + 1]);
}
