#include "spec/trigger.h"

#include "spec/scan.h"

#include <stdlib.h>
#include <strings.h>

/* The first `if` that is a word of its own and outside quotes, or the end. */
static const char *find_keyword(const char *line)
{
	const char *at = line;
	bool quotes_close = true;

	while (*at) {
		if ((at == line || is_in(at[-1], BLANKS)) && strncasecmp(at, "if", 2) == 0 &&
		    (!at[2] || is_in(at[2], BLANKS "(")))
			break;
		const char *end = NULL;

		if (quotes_close && is_quote(*at) && (at == line || is_in(at[-1], "=:" BLANKS))) {
			end = quoted_end(at);
			quotes_close = end;
		}
		at = end ? end : at + 1;
	}
	return at;
}

bool trigger_split(const char *line, char **event, char **filter, struct error *error)
{
	const char *start = skip_blanks(line);
	const char *keyword = find_keyword(start);
	const char *condition = *keyword ? skip_blanks(keyword + 2) : NULL;
	size_t length = (size_t)(keyword - start);

	*event = *filter = NULL;
	while (length && is_in(start[length - 1], BLANKS))
		length--;
	if (!length || (condition && !*condition))
		return fail(error, EINVAL,
			    "\"%.*s\" lacks its %s; a trigger is EVENT or EVENT if FILTER",
			    EXCERPT(line), length ? "filter" : "event");
	if (take_bytes(&start, length, event, error) &&
	    (!condition || take_bytes(&condition, strlen(condition), filter, error)))
		return true;
	free(*event);
	*event = NULL;
	return false;
}
