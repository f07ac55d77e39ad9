#include "symbols/demangle.h"

#ifdef HAVE_LIBIBERTY

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	MANGLED_MAX = 4096,
	DEMANGLED_MAX = 16384,
};

struct output {
	struct text *text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref add, void *context);

/* Back references let a short name stand for gigabytes, and only a jump stops a demangler. */
static void add_piece(const char *piece, size_t size, void *context)
{
	struct output *output = context;

	if (output->text->failed || output->text->length + size > DEMANGLED_MAX)
		longjmp(output->too_long, 1);
	text_add_bytes(output->text, piece, size);
}

static bool try_demangler(demangler *run, const char *name, int options, struct text *out)
{
	struct output output = { .text = out };

	out->length = 0;
	if (setjmp(output.too_long))
		return false;
	return run(name, options, add_piece, &output);
}

bool demangle(const char *name, bool with_parameters, struct text *out)
{
	const int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
	const size_t length = strcspn(name, "@");
	char bare[MANGLED_MAX];

	if (name[0] != '_' || length >= sizeof(bare))
		return false;
	*(char *)mempcpy(bare, name, length) = '\0';
	/* Rust's older names are also valid C++ ones, so Rust goes first. */
	if (!try_demangler(rust_demangle_callback, bare, options, out) &&
	    !try_demangler(cplus_demangle_v3_callback, bare, options, out))
		return false;
	text_add(out, name + length);
	return true;
}

#else

bool demangle(const char *name, bool with_parameters, struct text *out)
{
	(void)name, (void)with_parameters, (void)out;
	return false;
}

#endif
