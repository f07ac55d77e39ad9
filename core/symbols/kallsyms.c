#include "base/memory.h"
#include "symbols/kernel.h"
#include "symbols/lines.h"

struct symbol_reader {
	bool (*visit)(void *context, const struct kallsym *symbol);
	void *context;
};

struct module_reader {
	void (*visit)(void *context, const char *name, uint64_t start, uint64_t size);
	void *context;
};

static bool read_lines(const struct file_access *access, const char *path,
		       bool (*visit)(void *context, char *line), void *context)
{
	AUTO_CLOSE int fd = access->open(access->context, path);
	uint64_t offset = 0;

	return fd >= 0 && lines_each(fd, &offset, visit, context);
}

/* ADDRESS TYPE NAME, and perhaps a tab and [MODULE] */
static bool read_symbol(void *context, char *line)
{
	const struct symbol_reader *reader = context;
	char *rest;
	const uint64_t address = strtoull(line, &rest, 16);

	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return true;
	char *module = strchrnul(rest + 3, '\t');

	if (*module)
		*module++ = '\0';
	return reader->visit(reader->context,
			     &(struct kallsym){ address, rest[1], rest + 3, module });
}

bool kallsyms_each(const struct file_access *access,
		   bool (*visit)(void *context, const struct kallsym *symbol), void *context)
{
	return read_lines(access, "/proc/kallsyms", read_symbol,
			  &(struct symbol_reader){ visit, context });
}

/* NAME SIZE USERS DEPENDANTS STATE ADDRESS */
static bool read_module(void *context, char *line)
{
	const struct module_reader *reader = context;
	char *size = strchr(line, ' ');
	const char *address = strstr(line, " 0x");

	if (size && address) {
		*size = '\0';
		reader->visit(reader->context, line, strtoull(address + 1, NULL, 16),
			      strtoull(size + 1, NULL, 10));
	}
	return true;
}

bool kernel_modules_each(const struct file_access *access,
			 void (*visit)(void *context, const char *name, uint64_t start,
				       uint64_t size),
			 void *context)
{
	return read_lines(access, "/proc/modules", read_module,
			  &(struct module_reader){ visit, context });
}

bool kallsym_is_code(const struct kallsym *symbol)
{
	return strchr("tTwW", symbol->type);
}
