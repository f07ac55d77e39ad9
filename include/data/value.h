#pragma once

#include "base/text.h"

enum value_type {
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_HEX,
	VALUE_TIME,
	VALUE_TEXT,  /* any bytes */
	VALUE_STACK, /* names, root first, with a NUL between them */
};

/* What one field holds in one sample or window. It does not own its bytes. */
struct value {
	enum value_type type;
	uint64_t number; /* sign-extended for VALUE_SIGNED */
	const char *bytes;
	size_t size;
};

static inline struct value value_of_bytes(const char *bytes, size_t size)
{
	return (struct value){ .type = VALUE_TEXT, .bytes = bytes, .size = size };
}

/* What stands for a missing value where one must be shown. */
static inline struct value value_of_absence(void)
{
	return value_of_bytes("[none]", strlen("[none]"));
}

/* For the types that have no bytes. */
static inline void value_add_number(struct text *out, const struct value *value)
{
	if (value->type == VALUE_HEX)
		text_add_hex(out, value->number);
	else if (value->type == VALUE_SIGNED)
		text_add_i64(out, (int64_t)value->number);
	else if (value->type == VALUE_TIME)
		text_add_seconds(out, value->number);
	else
		text_add_u64(out, value->number);
}
