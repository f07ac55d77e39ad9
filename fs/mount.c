#include "mount.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "operations.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <syslog.h>

/* mount(8)'s status for a mount that failed. */
enum {
	EXIT_NOT_MOUNTED = 32
};

struct mount the_mount;

static const struct fuse_lowlevel_ops operations = {
	.lookup = on_lookup,
	.getattr = on_getattr,
	.setattr = on_setattr,
	.access = on_access,
	.mkdir = on_mkdir,
	.rmdir = on_rmdir,
	.unlink = on_unlink,
	.mknod = on_mknod,
	.symlink = on_symlink,
	.rename = on_rename,
	.opendir = on_opendir,
	.readdir = on_readdir,
	.releasedir = on_release,
	.open = on_open,
	.read = on_read,
	.write = on_write,
	.poll = on_poll,
	.release = on_release,
};

static struct fuse_session *create_session(const struct options *options)
{
	struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
	struct fuse_session *session = NULL;
	AUTO_TEXT struct text list = { 0 };

	text_add(&list, "-osubtype=pmufs,fsname=");
	for (const char *at = options->source; *at; at++)
		text_printf(&list, *at == ',' || *at == '\\' ? "\\%c" : "%c", *at);
	text_add_bytes(&list, options->kernel_options.data, options->kernel_options.length);
	if (options->allows_others || options->has_metrics_group)
		text_add(&list, ",allow_other,default_permissions");
	if (fuse_opt_add_arg(&arguments, "pmufs") == 0 &&
	    fuse_opt_add_arg(&arguments, text_string(&list)) == 0)
		session = fuse_session_new(&arguments, &operations, sizeof(operations), NULL);
	fuse_opt_free_args(&arguments);
	return session;
}

static bool find_point(const char *directory)
{
	struct stat status;

	the_mount.point = realpath(directory, NULL);
	if (the_mount.point && stat(the_mount.point, &status) == 0) {
		if (S_ISDIR(status.st_mode))
			return true;
		errno = ENOTDIR;
	}
	log_message(LOG_ERR, "cannot mount on %s: %m%s", directory,
		    errno == ENOTCONN ? "; its daemon has died, so umount it first" : "");
	return false;
}

/* Nobody is answering, so only what the kernel knows by itself may be asked. */
static dev_t device_at_point(void)
{
	struct statx status;

	if (statx(AT_FDCWD, the_mount.point, AT_STATX_DONT_SYNC, 0, &status) < 0)
		return 0;
	return makedev(status.stx_dev_major, status.stx_dev_minor);
}

static bool mount_it(const struct options *options)
{
	the_mount = (struct mount){ .options = options,
				    .user = geteuid(),
				    .group = getegid(),
				    .made_at = clock_read(CLOCK_REALTIME) };
	if (options->allows_others && the_mount.user != 0) {
		log_message(LOG_ERR,
			    "only root can act with other users' rights, as allow_other needs");
		return false;
	}
	if (!find_point(options->directory))
		return false;
	the_mount.session = create_session(options);
	if (!the_mount.session || fuse_session_mount(the_mount.session, the_mount.point) != 0) {
		log_message(LOG_ERR, "cannot mount on %s", the_mount.point);
		return false;
	}
	file_refuse_device(device_at_point());
	return true;
}

/* The parent leaves once the mount answers, or once the child has died and it cannot. */
static void wait_for_answer(void)
{
	struct stat status;

	close(fuse_session_fd(the_mount.session));
	if (stat(the_mount.point, &status) == 0 && status.st_dev == file_refused_device())
		_exit(EXIT_SUCCESS);
	log_message(LOG_ERR, "the daemon did not start; see syslog, or run pmufs -f");
	_exit(EXIT_NOT_MOUNTED);
}

static bool go_to_background(void)
{
	const pid_t child = fork();

	if (child > 0)
		wait_for_answer();
	if (child < 0) {
		log_message(LOG_ERR, "cannot go into the background: %m");
		return false;
	}
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	setsid();
	for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	log_to_syslog();
	return true;
}

/* A caller's pipe that the daemon kept would never end; a missing stream would become the mount. */
static void tidy_descriptors(bool goes_to_background)
{
	int fd;

	if (goes_to_background)
		closefrom(STDERR_FILENO + 1);
	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_at(&fd);
}

int mount_and_serve(const struct options *options)
{
	tidy_descriptors(!options->stays_in_foreground);
	if (!mount_it(options))
		return EXIT_NOT_MOUNTED;
	const bool served =
		chdir("/") == 0 && (options->stays_in_foreground || go_to_background()) && serve();

	/* After `umount -l` the connection lives on, and the path may lead to a newer mount. */
	if (device_at_point() == file_refused_device())
		fuse_session_unmount(the_mount.session);
	return served ? EXIT_SUCCESS : EXIT_NOT_MOUNTED;
}
