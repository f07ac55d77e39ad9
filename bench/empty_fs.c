/* empty_fs DIR: the least that a FUSE file can cost. Every name in DIR is an empty file. */
#define FUSE_USE_VERSION 35

#include <fuse_lowlevel.h>
#include <stddef.h>

enum {
	FILE_ID = 2,
	CACHE_SECONDS = 3600
};

static struct stat status_of(fuse_ino_t inode)
{
	return (struct stat){ .st_ino = inode,
			      .st_nlink = 1,
			      .st_mode = inode == FILE_ID ? S_IFREG | 0444 : S_IFDIR | 0555 };
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	(void)parent, (void)name;
	fuse_reply_entry(request, &(struct fuse_entry_param){ FILE_ID, 0, status_of(FILE_ID),
							      CACHE_SECONDS, CACHE_SECONDS });
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	const struct stat status = status_of(inode);

	(void)info;
	fuse_reply_attr(request, &status, CACHE_SECONDS);
}

static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	(void)inode;
	info->direct_io = 1;
	fuse_reply_open(request, info);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		    struct fuse_file_info *info)
{
	(void)inode, (void)size, (void)offset, (void)info;
	fuse_reply_buf(request, NULL, 0);
}

int main(int argc, char **argv)
{
	static const struct fuse_lowlevel_ops operations = {
		.lookup = on_lookup, .getattr = on_getattr, .open = on_open, .read = on_read
	};
	struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *session =
		fuse_session_new(&arguments, &operations, sizeof(operations), NULL);

	return argc != 2 || !session || fuse_session_mount(session, argv[1]) != 0 ||
	       fuse_session_loop(session) != 0;
}
