#pragma once

#include "base/hash.h"
#include "base/limits.h"
#include "base/ref.h"
#include "base/text.h"

/* A rendered file that several may hold, and that can be found by its number while any does. */
struct blob {
	struct ref ref;
	uint64_t number;
	uid_t owner;
	struct account *account;
	struct text text;
	UT_hash_handle hh;
};

/* Takes the text, and charges its memory to the owner. Returns a reference, or NULL. */
struct blob *blob_create(struct text *text, uid_t owner, struct error *error);
struct blob *blob_find(uint64_t number);
struct blob *blob_get(struct blob *blob);
void blob_put(struct blob *blob);
