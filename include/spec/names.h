#pragma once

#include "base/parse.h"

struct string_list {
	char **items;
	size_t count;
};

/* These set errno when they fail. */
bool string_list_add(struct string_list *list, const char *string);
bool string_list_add_bytes(struct string_list *list, const char *bytes, size_t size);
/* Adds the entries of a directory, less those that start with a dot, and sorts the list. */
bool string_list_add_directory(struct string_list *list, int parent, const char *path);
void string_list_deinit(struct string_list *list);
#define AUTO_STRINGS __attribute__((cleanup(string_list_deinit)))

/* A view of any array whose items begin with a pointer to their name. */
struct names {
	const void *items;
	size_t count;
	size_t item_size;
};

#define NAMES(array, length) ((struct names){ array, length, sizeof(*(array)) })
#define NAMES_OF_TABLE(table) NAMES(table, sizeof(table) / sizeof(*(table)))

const char *names_at(struct names names, size_t index);
/* The item of that name, or else the only one that differs from it in case alone, or NULL. */
const void *names_find(struct names names, const char *wanted);
void names_offer(struct names names, struct suggestion *suggestion);
/* Appends "a, b, c", or "none". */
void names_tell(struct names names, struct error *error);
/* For qsort() and bsearch() on such arrays. */
int names_compare(const void *left, const void *right);

/* Puts a copy of `string` in place of what *owner holds. */
bool string_replace(char **owner, const char *string, struct error *error);
bool starts_with(const char *string, const char *prefix);
