#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Removes an event when a process exits or a time has passed. */
struct lifetime;

/* `text` is `pid N` or a duration, and `writer` gives N its namespace. It does nothing yet. */
struct lifetime *lifetime_create(const char *text, uint64_t event_id, pid_t writer,
				 struct error *error);
void lifetime_start(struct lifetime *lifetime);
void lifetime_destroy(struct lifetime *lifetime);
