#pragma once

/* For a test linked with --wrap for each of these. Below zero, nothing fails. */
#include <stddef.h>

static __thread long allocations_until_failure = -1;

#define WRAP(name, parameters, arguments)                                            \
	void *__real_##name parameters, *__wrap_##name parameters;                   \
	void *__wrap_##name parameters                                               \
	{                                                                            \
		return allocations_until_failure-- ? __real_##name arguments : NULL; \
	}

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *string), (string))
