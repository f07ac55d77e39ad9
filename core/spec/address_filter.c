#include "spec/address_filter.h"

#include "base/memory.h"
#include "spec/pmu.h"
#include "spec/scan.h"

#include <inttypes.h>

#define WORD_ENDS "/@#" SEPARATORS

enum {
	FILTERS_MAX = 64 /* far above any tracer's comparators */
};

static const struct action {
	const char *name;
	enum address_action action;
	bool is_range;
} actions[] = {
	{ "filter", ADDRESS_FILTER, true },
	{ "start", ADDRESS_START, false },
	{ "stop", ADDRESS_STOP, false },
	{ "tracestop", ADDRESS_STOP, true },
};

void address_filters_deinit(struct address_filters *filters)
{
	for (size_t i = 0; i < filters->count; i++) {
		free(filters->items[i].path);
		free(filters->items[i].symbol);
		free(filters->items[i].end_symbol);
	}
	free(filters->items);
	free(filters->text);
	*filters = (struct address_filters){ 0 };
}

static const struct action *take_action(const char **at)
{
	for (size_t i = 0; i < ARRAY_LENGTH(actions); i++) {
		const char *after = *at;

		if (take_prefix(&after, actions[i].name) &&
		    (!*after || is_in(*after, SEPARATORS))) {
			*at = skip_blanks(after);
			return &actions[i];
		}
	}
	return NULL;
}

/* A tracepoint can have a field named start, but then an operator follows. */
bool is_address_filter(const char *text)
{
	return take_action(&text) && !is_in(*text, "=!<>&~");
}

static bool fail_syntax(const char *start, const char *why, struct error *error)
{
	return fail(error, EINVAL,
		    "\"%.*s\" %s; write filter ADDRESS/SIZE, filter SYMBOL, start WHERE or stop "
		    "WHERE, each with @PATH unless it is in the kernel",
		    EXCERPT(start), why);
}

static bool take_sign(const char **at, const char *sign)
{
	const char *after = skip_blanks(*at);

	if (!take_prefix(&after, sign))
		return false;
	*at = skip_blanks(after);
	return true;
}

/* A number, or a symbol with perhaps perf's #N for the Nth of that name. */
static bool take_point(const char **at, const char *start, uint64_t *number, char **symbol,
		       struct error *error)
{
	const size_t length = strcspn(*at, WORD_ENDS);
	const char *word = *at, *after = word;
	AUTO_TEXT struct text name = { 0 };
	uint64_t occurrence;

	*at += length;
	if (!length)
		return fail_syntax(start, "lacks an address, a size or a symbol", error);
	if (is_in(*word, DIGITS "-"))
		return (take_number(&after, number) && after == *at) ||
		       fail_syntax(start, "has a malformed number", error);
	text_add_bytes(&name, word, length);
	if (take_sign(at, "#")) {
		if (!take_number(at, &occurrence))
			return fail_syntax(start, "lacks a number after #", error);
		text_printf(&name, "#%" PRIu64, occurrence);
	}
	return string_take_text(symbol, &name, error);
}

static bool take_path(const char **at, const char *start, char **path,
		      const char *working_directory, struct error *error)
{
	if (is_quote(**at) ? !take_quoted(at, path, error)
			   : !take_bytes(at, strcspn(*at, SEPARATORS), path, error))
		return false;
	return **path ? path_anchor(path, working_directory, error)
		      : fail_syntax(start, "lacks the path after @", error);
}

static bool check_shape(const struct address_filter *filter, const char *start, struct error *error)
{
	const bool has_end = filter->has_size || filter->end_symbol;

	if (filter->has_size && (!filter->size || filter->size - 1 > UINT64_MAX - filter->address))
		return fail_syntax(start, "has a size of 0, or one past the last address", error);
	if (filter->is_range && !filter->symbol && !has_end)
		return fail_syntax(start, "is a range, and lacks its size", error);
	if (filter->symbol && strcmp(filter->symbol, "*") == 0 &&
	    (!filter->path || has_end || !filter->is_range))
		return fail_syntax(
			start, "misuses *, which is the whole of a file, as in filter * @ /bin/ls",
			error);
	return true;
}

static bool parse_filter(struct address_filter *filter, const char **at,
			 const char *working_directory, struct error *error)
{
	const char *start = *at;
	const struct action *action = take_action(at);

	if (!action)
		return fail_syntax(start, "is not an address filter", error);
	filter->action = action->action;
	filter->is_range = action->is_range;
	if (!take_point(at, start, &filter->address, &filter->symbol, error))
		return false;
	if (take_sign(at, "/")) {
		if (!take_point(at, start, &filter->size, &filter->end_symbol, error))
			return false;
		filter->has_size = !filter->end_symbol;
		filter->is_range = true;
	}
	if (take_sign(at, "@") && !take_path(at, start, &filter->path, working_directory, error))
		return false;
	return check_shape(filter, start, error);
}

static void show_filter(const struct address_filter *filter, struct text *out)
{
	const bool needs_tracestop = filter->action == ADDRESS_STOP && filter->is_range &&
				     !filter->has_size && !filter->end_symbol;

	text_printf(out, "%s ", needs_tracestop ? "tracestop" : actions[filter->action].name);
	if (filter->symbol)
		text_add(out, filter->symbol);
	else
		text_add_hex(out, filter->address);
	if (filter->end_symbol)
		text_printf(out, "/%s", filter->end_symbol);
	else if (filter->has_size)
		text_printf(out, "/%#" PRIx64, filter->size);
	if (!filter->path)
		return;
	text_add(out, filter->symbol ? " @ " : "@");
	if (strpbrk(filter->path, SEPARATORS))
		add_quoted(out, filter->path);
	else
		text_add(out, filter->path);
}

static bool parse_filters(struct address_filters *filters, const char *at,
			  const char *working_directory, struct error *error)
{
	AUTO_TEXT struct text text = { 0 };

	while (*(at += strspn(at, SEPARATORS))) {
		if (filters->count == FILTERS_MAX)
			return fail(error, EFBIG,
				    "there are over %d address filters, and no tracer has so many; "
				    "`info` gives its slots",
				    FILTERS_MAX);
		if (filters->count)
			text_add_char(&text, '\n');
		struct address_filter *filter = ARRAY_PUSH(filters->items, filters->count);

		if (!filter)
			return fail_memory(error);
		if (!parse_filter(filter, &at, working_directory, error))
			return false;
		show_filter(filter, &text);
	}
	return string_take_text(&filters->text, &text, error);
}

bool address_filters_parse(struct address_filters *filters, const char *text,
			   const char *working_directory, struct error *error)
{
	*filters = (struct address_filters){ 0 };
	if (refuse_control_characters(text, error) &&
	    parse_filters(filters, text, working_directory, error))
		return true;
	address_filters_deinit(filters);
	return false;
}

static bool check_one(const struct address_filter *filter, const struct address_filter *first,
		      const struct pmu *pmu, struct error *error)
{
	if (strcmp(pmu->name, "intel_pt") == 0 &&
	    (filter->action == ADDRESS_START || !filter->is_range))
		return fail(error, EOPNOTSUPP,
			    "intel_pt has no start filter and no single addresses; it takes "
			    "ranges: filter RANGE or tracestop RANGE");
	if (!pmu_is_coresight(pmu))
		return true;
	if (filter->action != ADDRESS_FILTER && filter->is_range)
		return fail(error, EOPNOTSUPP,
			    "cs_etm starts and stops at single addresses; drop the size, or use "
			    "filter for a range");
	return filter->is_range == first->is_range ||
	       fail(error, EOPNOTSUPP,
		    "cs_etm cannot mix filter ranges with start and stop addresses; use one kind");
}

bool address_filters_check(const struct address_filters *filters, const struct pmu *pmu,
			   struct error *error)
{
	if (filters->count && !pmu->address_filter_slots)
		return fail(error, EOPNOTSUPP,
			    "\"%.*s\": %s has no address filters; tracers such as cs_etm and "
			    "intel_pt show their slots in `info`",
			    EXCERPT(filters->text), pmu->name);
	if (filters->count > pmu->address_filter_slots)
		return fail(error, EOPNOTSUPP,
			    "%zu address filters are too many: the maximum for %s is %u",
			    filters->count, pmu->name, pmu->address_filter_slots);
	for (size_t i = 0; i < filters->count; i++)
		if (!check_one(&filters->items[i], filters->items, pmu, error))
			return false;
	return true;
}
