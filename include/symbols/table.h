#pragma once

#include "base/text.h"

#include <stdatomic.h>

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* an offset in the table's `names` */
};

/* Names by address; start from { 0 }. Once finished, any thread may search it. */
struct symbol_table {
	struct symbol *symbols;
	size_t count;
	struct text names;
	_Atomic(char *) *demangled; /* for each symbol, once it has been asked for */
};

/* Among the names of one address, the lowest wins. */
enum symbol_standing {
	STANDING_EXPORTED,
	STANDING_LOCAL,
	STANDING_OLD_VERSION,
};

void symbol_table_deinit(struct symbol_table *table);
void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, const char *name,
		      enum symbol_standing standing);
/* False if memory ran out at any point. */
bool symbol_table_finish(struct symbol_table *table);
size_t symbol_table_memory(const struct symbol_table *table);
/* The demangled name of what holds `address`, or NULL. */
const char *symbol_table_name(struct symbol_table *table, uint64_t address, uint64_t *start);
