#pragma once

#define FUSE_USE_VERSION 35

#include "options.h"

#include <fuse_lowlevel.h>

/* This process's one mount. It does not change once requests are served. */
struct mount {
	const struct options *options;
	char *point;
	uid_t user;
	gid_t group;
	uint64_t made_at; /* on the wall clock */
	struct fuse_session *session;
};

extern struct mount the_mount;

/* Mounts, goes into the background unless told not to, and serves. Returns the exit status. */
int mount_and_serve(const struct options *options);

/* Serves requests until the mount goes or a signal ends it. */
bool serve(void);

/* To standard error, or to syslog once in the background. */
void log_message(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_to_syslog(void);
