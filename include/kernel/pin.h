#pragma once

#include "kernel/probe.h"

/*
 * Closing a tracepoint's last descriptor takes some 50 ms and holds up every other tracepoint's
 * open and close. A pin is a descriptor that observes nothing and is closed last, by a worker
 * that nobody waits for.
 */
struct pin;

/* NULL if it cannot be had, which only makes a close slow. It keeps `probe`, if any, defined. */
struct pin *pin_get(uint64_t tracepoint, struct probe *probe);
void pin_put(struct pin *pin);

/* Closes a tracepoint's disabled descriptor soon, and before any pin that is put later. */
void pin_close_later(int fd, struct probe *probe);

/* Between these, slow closes give way. */
void pins_yield_begin(void);
void pins_yield_end(void);
