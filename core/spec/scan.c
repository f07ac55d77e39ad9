#include "spec/scan.h"

#include "base/parse.h"
#include "base/strings.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

int excerpt_length(const char *at)
{
	int length = 0;

	while (length < 100 && at[length] && at[length] != '\n')
		length++;
	return length;
}

bool take_prefix(const char **at, const char *word)
{
	if (strncasecmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
}

bool take_bytes(const char **at, size_t length, char **copy, struct error *error)
{
	*copy = strndup(*at, length);
	*at += length;
	return *copy || fail_memory(error);
}

bool take_number(const char **at, uint64_t *value)
{
	const size_t length = strspn(*at, IDENTIFIER_CHARACTERS);
	char word[40] = "";

	if (length >= sizeof(word))
		return false;
	memcpy(word, *at, length);
	if (!parse_u64(word, value))
		return false;
	*at += length;
	return true;
}

const char *quoted_end(const char *at)
{
	const char quote = *at++;

	for (; *at && *at != '\n'; at++)
		if (*at == quote && *++at != quote)
			return at;
	return NULL;
}

bool take_quoted(const char **at, char **copy, struct error *error)
{
	const char *end = quoted_end(*at);
	struct text contents = { 0 };

	if (!end)
		return fail(error, EINVAL, "the quote in %.*s is not closed on its line",
			    EXCERPT(*at));
	for (const char *inside = *at + 1; inside < end - 1; inside += *inside == **at ? 2 : 1)
		text_add_char(&contents, *inside);
	*at = end;
	*copy = text_take(&contents);
	return *copy || fail_memory(error);
}

void add_quoted(struct text *out, const char *string)
{
	text_add_char(out, '\'');
	for (; *string; string++) {
		if (*string == '\'')
			text_add_char(out, '\'');
		text_add_char(out, *string);
	}
	text_add_char(out, '\'');
}

bool refuse_control_characters(const char *text, struct error *error)
{
	if (strstr(text, BYTE_ORDER_MARK))
		return fail(error, EINVAL,
			    "there is an invisible byte-order mark (U+FEFF) inside a line; take it "
			    "out");
	for (const char *at = text; *at; at++)
		if (((unsigned char)*at < ' ' && !is_in(*at, "\t\n")) || *at == 0x7f)
			return fail(error, EINVAL,
				    "\"%.*s\" starts with a control character; take it out",
				    EXCERPT(at));
	return true;
}

/* A working directory holds no symbolic link, so a leading .. is its parent. */
static const char *skip_dots(const char *path, const char *directory, size_t *length)
{
	for (;; path += strspn(path, "/")) {
		while (*length && directory[*length - 1] == '/')
			--*length;
		if (!take_prefix(&path, "../")) {
			if (!take_prefix(&path, "./"))
				return path;
			continue;
		}
		while (*length && directory[*length - 1] != '/')
			--*length;
	}
}

bool path_anchor(char **path, const char *working_directory, struct error *error)
{
	AUTO_TEXT struct text absolute = { 0 };

	if (**path != '/') {
		if (!working_directory || *working_directory != '/' ||
		    strchr(working_directory, '\n') ||
		    !refuse_control_characters(working_directory, error))
			return fail(
				error, EINVAL,
				"\"%.100s\" is relative, and the writer's directory is unknown or "
				"cannot be written out; give the whole path",
				*path);
		size_t length = strlen(working_directory);
		const char *rest = skip_dots(*path, working_directory, &length);

		text_printf(&absolute, "%.*s/%s", (int)length, working_directory, rest);
		if (!string_take_text(path, &absolute, error))
			return false;
	}
	return strlen(*path) < PATH_MAX ||
	       fail(error, EINVAL, "the path \"%.100s\" is longer than %d bytes", *path,
		    PATH_MAX - 1);
}
