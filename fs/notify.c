/* Notices to the kernel. libfuse's own complain on standard error if the mount has just gone. */
#include "notify.h"

#include "base/memory.h"

#include <linux/fuse.h>
#include <stdatomic.h>
#include <sys/uio.h>

/*
 * No read holds the lock of a page this far in, so the loop can store to it. It rises, since only
 * a store that makes the file longer counts as a change.
 */
static atomic_uint_least64_t far_offset = UINT64_C(1) << 40;

static void notify(enum fuse_notify_code code, const void *notice, size_t size, const char *string)
{
	const size_t string_size = strlen(string) + 1;
	struct fuse_out_header header = { .len = (uint32_t)(sizeof(header) + size + string_size),
					  .error = (int32_t)code };
	const struct iovec parts[] = { { &header, sizeof(header) },
				       { (void *)notice, size },
				       { (void *)string, string_size } };

	/* It fails if the kernel has already forgotten what it is about. */
	(void)!writev(fuse_session_fd(the_mount.session), parts, ARRAY_LENGTH(parts));
}

void notify_forget(fuse_ino_t directory, const char *name)
{
	const struct fuse_notify_inval_entry_out notice = { .parent = directory,
							    .namelen = (uint32_t)strlen(name) };

	notify(FUSE_NOTIFY_INVAL_ENTRY, &notice, sizeof(notice), name);
}

void notify_not_empty(fuse_ino_t file)
{
	const struct fuse_notify_store_out notice = { .nodeid = file,
						      .offset = far_offset++,
						      .size = 1 };

	notify(FUSE_NOTIFY_STORE, &notice, sizeof(notice), "");
}
