#pragma once

#include "data/trace_format.h"

/* Takes a tracepoint filter apart as the kernel's parser does, one comparison at a time. */

struct piece {
	const char *start;
	int length;
};

/* For printf's %.*s. */
#define PIECE(piece) (piece).length, (piece).start

enum filter_operator {
	OPERATOR_EQUAL,
	OPERATOR_UNEQUAL,
	OPERATOR_MATCHES,
	OPERATOR_BITS,
	/* The rest compare by order. */
	OPERATOR_AT_MOST,
	OPERATOR_BELOW,
	OPERATOR_AT_LEAST,
	OPERATOR_ABOVE,
};

enum operand_kind {
	OPERAND_NUMBER,
	OPERAND_STRING,
	OPERAND_CPUS,
	OPERAND_WORD,
};

struct comparison {
	struct piece whole, name, suffix, symbol, operand; /* the suffix is .ustring or .function */
	enum filter_operator operation;
	enum operand_kind kind;
	bool is_negative;
	uint64_t magnitude;
};

struct filter_scan {
	const char *at;
	bool is_done;
};

bool piece_is(struct piece piece, const char *text);
/* Quotes and parentheses. */
bool filter_is_balanced(const char *filter, struct error *error);
/* Call until `is_done`. False for bad syntax. */
bool filter_scan_next(struct filter_scan *scan, struct comparison *comparison, struct error *error);
