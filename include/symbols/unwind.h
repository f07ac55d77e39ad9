#pragma once

#include "data/sample.h"
#include "spec/registers.h"
#include "symbols/cfi.h"
#include "symbols/space.h"

/* Walks copied user stacks for one reader, remembering recent rules. */
struct unwinder {
	enum architecture architecture;
	struct remembered_rule *rules; /* allocated when first needed */
};

void unwinder_deinit(struct unwinder *unwinder);
/* Sets the innermost frame. False if the sample lacks what unwinding needs. */
bool unwind_begin(const struct unwinder *unwinder, const struct sample *sample,
		  struct frame *frame);
/* Moves to the caller; false if there is none to be found. */
bool unwind_step(struct unwinder *unwinder, const struct space *space, struct frame *frame);
