#pragma once

/* cmocka, which needs these four headers first, and assertions that several tests share. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* pmufs has a fail() of its own. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#pragma pop_macro("fail")

#include <stdlib.h>
#include <string.h>

#undef fail_msg
#define fail_msg(...) \
	(print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#define skip_because(reason) (print_message("skipped: %s\n", reason), skip(), abort())

#define assert_contains(text, part)                                    \
	do {                                                           \
		const char *text_ = (text), *part_ = (part);           \
		if (!strstr(text_, part_))                             \
			fail_msg("\"%s\" lacks \"%s\"", text_, part_); \
	} while (0)
