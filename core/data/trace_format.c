#include "data/trace_format.h"

#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>
#include <pthread.h>

static bool add_field(struct trace_format *format, const struct tep_format_field *parsed,
		      const char *print_format)
{
	struct trace_field *field = ARRAY_PUSH(format->fields, format->field_count);

	if (!field || !parsed->name || !parsed->type)
		return false;
	field->name = strdup(parsed->name);
	field->type = strdup(parsed->type);
	field->offset = (uint32_t)parsed->offset;
	field->size = (uint32_t)parsed->size;
	field->is_held_signed = parsed->flags & TEP_FIELD_IS_SIGNED;
	if (!field->name || !field->type)
		return false;
	trace_field_classify(field, format->system, print_format);
	return true;
}

static bool add_fields(struct trace_format *format, struct text *declarations,
		       const char *print_format, struct error *error)
{
	struct tep_handle *parser = tep_alloc();
	struct tep_event *event = NULL;
	bool ok = parser || fail_memory(error);

	errno = 0;
	if (ok &&
	    tep_parse_format(parser, &event, declarations->data, declarations->length, "events"))
		ok = errno == ENOMEM
			     ? fail_memory(error)
			     : fail(error, EINVAL, "libtraceevent cannot parse the format of %s:%s",
				    format->system, format->name);
	for (const struct tep_format_field *parsed = ok ? event->format.fields : NULL; ok && parsed;
	     parsed = parsed->next)
		ok = add_field(format, parsed, print_format) || fail_memory(error);
	tep_free(parser);
	return ok;
}

static bool compile_fields(struct trace_format *format, struct error *error)
{
	/* The library's tokenizer keeps its state in globals. */
	static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;
	const char *print_format = strstr(format->source, "\nprint fmt:");
	AUTO_TEXT struct text declarations = { 0 };

	if (!print_format)
		print_format = strchr(format->source, '\0');
	/* It fails on helpers in `print fmt` that are newer than itself, so it gets an empty one.
	 */
	text_add_bytes(&declarations, format->source, (size_t)(print_format - format->source));
	text_add(&declarations, "\nprint fmt: \"\"\n");
	if (declarations.failed)
		return fail_memory(error);
	pthread_mutex_lock(&parser_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	const bool ok = add_fields(format, &declarations, print_format, error);

	pthread_mutex_unlock(&parser_lock);
	return ok;
}

const char *trace_format_missing_library(void)
{
	return NULL;
}
#else
static bool compile_fields(struct trace_format *format, struct error *error)
{
	(void)format;
	(void)error;
	return true;
}

const char *trace_format_missing_library(void)
{
	return "libtraceevent";
}
#endif

static bool is_file_name(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/') && strlen(name) <= NAME_MAX;
}

static int open_format(const char *system, const char *name)
{
	char path[2 * NAME_MAX + 32];
	const int root = tracefs_root();

	if (root < 0)
		return -1;
	if (!is_file_name(system) || !is_file_name(name)) {
		errno = ENOENT;
		return -1;
	}
	snprintf(path, sizeof(path), "events/%s/%s/format", system, name);
	return openat(root, path, O_RDONLY | O_CLOEXEC);
}

static bool read_source(struct trace_format *format, struct error *error)
{
	AUTO_TEXT struct text source = { 0 };
	AUTO_CLOSE int fd = open_format(format->system, format->name);

	if (fd >= 0 && file_read_all(fd, &source)) {
		format->source = text_take(&source);
		return format->source || fail_memory(error);
	}
	const int code = errno;

	if (code == ENOENT || code == ENOTDIR)
		return fail(error, ENOENT, "the kernel has no tracepoint \"%.100s:%.100s\"",
			    format->system, format->name);
	return fail(error, code, "cannot read the format of %.100s:%.100s from tracefs: %s%s",
		    format->system, format->name, strerror(code),
		    code == EACCES ? "; run as root, or mount tracefs with gid= and mode=" : "");
}

static bool read_id(struct trace_format *format, struct error *error)
{
	static const char label[] = "\nID: ";
	const char *line = strstr(format->source, label);

	if (!line)
		return fail(error, EINVAL, "the format of %s:%s has no ID line", format->system,
			    format->name);
	format->id = strtoull(line + strlen(label), NULL, 10);
	return true;
}

struct trace_format *trace_format_load(const char *system, const char *name, struct error *error)
{
	struct trace_format *format = calloc(1, sizeof(*format));

	if (format) {
		format->system = strdup(system);
		format->name = strdup(name);
	}
	if (!format || !format->system || !format->name)
		(void)fail_memory(error);
	else if (read_source(format, error) && read_id(format, error) &&
		 compile_fields(format, error))
		return format;
	trace_format_destroy(format);
	return NULL;
}

void trace_format_destroy(struct trace_format *format)
{
	if (!format)
		return;
	for (size_t i = 0; i < format->field_count; i++) {
		free(format->fields[i].name);
		free(format->fields[i].type);
	}
	free(format->fields);
	free(format->source);
	free(format->system);
	free(format->name);
	free(format);
}
