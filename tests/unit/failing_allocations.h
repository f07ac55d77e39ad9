#pragma once

/* For the tests that tests/allocations.mk names. Below zero, nothing fails. */
#include <errno.h>
#include <stddef.h>

static __thread long allocations_until_failure = -1;

#define WRAP(name, parameters, arguments)                          \
	void *__real_##name parameters, *__wrap_##name parameters; \
	void *__wrap_##name parameters                             \
	{                                                          \
		if (allocations_until_failure--)                   \
			return __real_##name arguments;            \
		errno = ENOMEM;                                    \
		return NULL;                                       \
	}

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *string), (string))
WRAP(strndup, (const char *string, size_t size), (string, size))
