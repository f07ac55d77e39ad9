#include "data/filter_scan.h"

#include "base/memory.h"

#include <ctype.h>

#define SPACES " \t\n\v\f\r"

bool piece_is(struct piece piece, const char *text)
{
	return strlen(text) == (size_t)piece.length && !memcmp(piece.start, text, strlen(text));
}

bool filter_is_balanced(const char *filter, struct error *error)
{
	size_t depth = 0;

	for (const char *at = filter; *at; at++) {
		const char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;

		if (!end)
			return fail(error, EINVAL, "the quote at %.60s is never closed; add a %c",
				    at, *at);
		if (*at == ')' && !depth)
			return fail(error, EINVAL,
				    "the parenthesis at \"%.60s\" closes nothing; remove it", at);
		depth += *at == '(';
		depth -= *at == ')';
		at = end;
	}
	return !depth ||
	       fail(error, EINVAL, "a parenthesis in \"%.100s\" is never closed; add a )", filter);
}

static struct piece take(struct filter_scan *scan, size_t length)
{
	const struct piece piece = { scan->at, (int)length };

	scan->at += length;
	return piece;
}

static void skip(struct filter_scan *scan, const char *characters)
{
	scan->at += strspn(scan->at, characters);
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static bool scan_field(struct filter_scan *scan, struct comparison *comparison, struct error *error)
{
	comparison->name = take(scan, name_length(scan->at));
	if (!comparison->name.length && !*scan->at)
		return fail(error, EINVAL,
			    "the filter ends where a comparison such as common_pid == 1 should be");
	if (!comparison->name.length)
		return fail(error, EINVAL, "a field's name should come at \"%.60s\"", scan->at);
	comparison->suffix = take(scan, *scan->at == '.' ? 1 + name_length(scan->at + 1) : 0);
	if (!comparison->suffix.length || piece_is(comparison->suffix, ".ustring") ||
	    piece_is(comparison->suffix, ".function"))
		return true;
	if (piece_is(comparison->name, "args"))
		return fail(error, EINVAL, "a filter names args%.*s without the \"args.\"",
			    PIECE(comparison->suffix));
	return fail(error, EINVAL,
		    "\"%.*s%.*s\" is not a field; only .ustring and .function may follow a name",
		    PIECE(comparison->name), PIECE(comparison->suffix));
}

static bool scan_operator(struct filter_scan *scan, struct comparison *comparison,
			  struct error *error)
{
	static const char *const symbols[] = {
		[OPERATOR_EQUAL] = "==",    [OPERATOR_UNEQUAL] = "!=", [OPERATOR_MATCHES] = "~",
		[OPERATOR_BITS] = "&",	    [OPERATOR_AT_MOST] = "<=", [OPERATOR_BELOW] = "<",
		[OPERATOR_AT_LEAST] = ">=", [OPERATOR_ABOVE] = ">",
	};

	skip(scan, SPACES);
	for (size_t i = 0; i < ARRAY_LENGTH(symbols) && strncmp(scan->at, "&&", 2) != 0; i++) {
		if (strncmp(scan->at, symbols[i], strlen(symbols[i])) != 0)
			continue;
		comparison->operation = (enum filter_operator)i;
		comparison->symbol = take(scan, strlen(symbols[i]));
		return true;
	}
	return fail(
		error, EINVAL,
		"\"%.60s\" needs an operator after %.*s: one of == != < <= > >= & for a number, "
		"or == != ~ for a string",
		comparison->name.start, PIECE(comparison->name));
}

static bool scan_number(struct filter_scan *scan, struct comparison *comparison,
			struct error *error)
{
	char *end;

	comparison->kind = OPERAND_NUMBER;
	comparison->is_negative = *scan->at == '-';
	const char *digits = scan->at + comparison->is_negative;

	comparison->operand = take(scan, comparison->is_negative + strcspn(digits, SPACES "()&|"));
	errno = 0;
	comparison->magnitude = strtoull(digits, &end, 0);
	if (isdigit((unsigned char)*digits) && !errno && end == scan->at)
		return true;
	return fail(error, EINVAL,
		    "\"%.*s\" is not a 64-bit integer; write decimal, 0x hex or 0 octal, and put "
		    "strings in quotes",
		    PIECE(comparison->operand));
}

static bool scan_operand(struct filter_scan *scan, struct comparison *comparison,
			 struct error *error)
{
	skip(scan, SPACES);
	const char first = *scan->at;
	const bool is_cpus = strncmp(scan->at, "CPUS{", 5) == 0;
	const bool is_quoted = first == '"' || first == '\'';
	const char *last =
		is_cpus || is_quoted ? strchr(scan->at + 1, is_cpus ? '}' : first) : NULL;

	if (isdigit((unsigned char)first) || first == '-')
		return scan_number(scan, comparison, error);
	comparison->kind = !last ? OPERAND_WORD : is_cpus ? OPERAND_CPUS : OPERAND_STRING;
	comparison->operand =
		take(scan, last ? (size_t)(last + 1 - scan->at) : strcspn(scan->at, SPACES "()&|"));
	return comparison->operand.length ||
	       fail(error, EINVAL, "\"%.*s %.*s\" needs a number or a quoted string after it",
		    PIECE(comparison->name), PIECE(comparison->symbol));
}

static bool scan_connective(struct filter_scan *scan, struct error *error)
{
	skip(scan, SPACES ")");
	scan->is_done = !*scan->at;
	if (scan->is_done)
		return true;
	if (strncmp(scan->at, "&&", 2) != 0 && strncmp(scan->at, "||", 2) != 0)
		return fail(error, EINVAL,
			    "\"%.60s\" follows a whole comparison; join comparisons with && or ||",
			    scan->at);
	scan->at += 2;
	return true;
}

bool filter_scan_next(struct filter_scan *scan, struct comparison *comparison, struct error *error)
{
	*comparison = (struct comparison){ 0 };
	skip(scan, SPACES "(!");
	if (!scan_field(scan, comparison, error) || !scan_operator(scan, comparison, error) ||
	    !scan_operand(scan, comparison, error))
		return false;
	comparison->whole =
		(struct piece){ comparison->name.start, (int)(scan->at - comparison->name.start) };
	return scan_connective(scan, error);
}
