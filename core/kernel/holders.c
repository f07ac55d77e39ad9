/* Walks /proc for perf events. Links are only ever read: their targets may be on a hung filesystem.
 */
#include "kernel/holders.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "kernel/holders_describe.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* The functions here return false with errno. */
struct scan {
	struct holders found; /* one for each descriptor, until they are merged */
	uid_t viewer;
	unsigned int methods;
	int program; /* loaded when first needed */
};

/* The descriptor table of a process, as seen through one of its threads. */
struct table {
	int thread_dir;
	pid_t thread;
	bool is_empty;
	int *events;
	size_t event_count;
};

static void close_dir_at(DIR **dir)
{
	const int cause = errno;

	if (*dir)
		closedir(*dir);
	errno = cause;
}

#define AUTO_CLOSE_DIR __attribute__((cleanup(close_dir_at)))

static DIR *open_dir(int parent, const char *name)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir)
		close_at(&fd);
	return dir;
}

/* The next entry whose name is a number; NULL at the end, with errno 0, or on failure. */
static const char *next_number(DIR *dir, int *number)
{
	for (;;) {
		uint64_t value;

		errno = 0;
		const struct dirent *entry = readdir(dir);

		if (!entry)
			return NULL;
		if (parse_u64(entry->d_name, &value)) {
			*number = (int)value;
			return entry->d_name;
		}
	}
}

static bool is_gone_or_hidden(int cause)
{
	return cause == ENOENT || cause == ESRCH || cause == EACCES || cause == EPERM;
}

static void table_deinit(struct table *table)
{
	close_at(&table->thread_dir);
	free(table->events);
}

static bool table_list_events(struct table *table)
{
	static const char event_link[] = "anon_inode:[perf_event]";
	AUTO_CLOSE_DIR DIR *dir = open_dir(table->thread_dir, "fd");
	const char *name;
	int fd;

	while (dir && (name = next_number(dir, &fd))) {
		char link[sizeof(event_link)];
		const ssize_t length = readlinkat(dirfd(dir), name, link, sizeof(link));

		table->is_empty = false;
		if (length < 0 && errno != ENOENT && errno != ENAMETOOLONG)
			return false;
		if (length != sizeof(link) - 1 || memcmp(link, event_link, sizeof(link) - 1) != 0)
			continue;
		if (!ARRAY_PUSH(table->events, table->event_count)) {
			errno = ENOMEM;
			return false;
		}
		table->events[table->event_count - 1] = fd;
	}
	return errno == 0;
}

static bool table_read(struct table *table, int parent, const char *name, pid_t thread)
{
	close_at(&table->thread_dir);
	table->thread = thread;
	table->thread_dir = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return table->thread_dir >= 0 && table_list_events(table);
}

/* A main thread that has exited shows no descriptors, though the other threads still have them. */
static bool table_read_any_thread(struct table *table, int process_dir)
{
	AUTO_CLOSE_DIR DIR *threads = open_dir(process_dir, "task");
	const char *name;
	pid_t thread;

	while (threads && table->is_empty && (name = next_number(threads, &thread))) {
		if (!table_read(table, dirfd(threads), name, thread) && !is_gone_or_hidden(errno))
			return false;
	}
	return !table->is_empty || errno == 0;
}

/* Reads the real id from a line of /proc/PID/status; true if the effective and saved ones match. */
static bool has_one_id(const char *status, const char *key, unsigned long *real)
{
	const char *line = strstr(status, key);
	char *rest;

	if (!line)
		return false;
	*real = strtoul(line + strlen(key), &rest, 10);
	const unsigned long effective = strtoul(rest, &rest, 10);

	return *real == effective && *real == strtoul(rest, NULL, 10);
}

/* Fills in who the process is. EACCES unless the viewer would pass the kernel's ptrace check. */
static bool identify(struct holder *process, int process_dir, int thread_dir, uid_t viewer)
{
	AUTO_FREE char *comm = file_read(process_dir, "comm");
	AUTO_FREE char *status = comm ? file_read(thread_dir, "status") : NULL;
	struct stat fd_dir;
	unsigned long uid = 0;
	unsigned long gid;

	if (!status || fstatat(thread_dir, "fd", &fd_dir, 0) < 0)
		return false;
	const bool is_ordinary = has_one_id(status, "\nUid:", &uid) &&
				 has_one_id(status, "\nGid:", &gid) &&
				 strstr(status, "\nCapPrm:\t0000000000000000\n");

	snprintf(process->comm, sizeof(process->comm), "%s", comm);
	process->uid = (uid_t)uid;
	errno = EACCES;
	/* The kernel has already judged our own user. Root owns fd/ where a process is not
	 * dumpable. */
	return viewer == 0 || viewer == geteuid() ||
	       (is_ordinary && uid == viewer && fd_dir.st_uid == viewer);
}

static bool describe_by_fdinfo(struct holder *holder, int thread_dir, int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "fdinfo/%d", fd);
	AUTO_FREE char *fdinfo = file_read(thread_dir, path);

	if (fdinfo)
		holder_parse_fdinfo(holder, fdinfo);
	return fdinfo != NULL;
}

static bool add_descriptors(struct scan *scan, const struct table *table,
			    const struct holder *process)
{
	for (size_t i = 0; i < table->event_count; i++) {
		struct holder holder = *process;

		if (scan->methods & HOLDERS_BY_FDINFO &&
		    !describe_by_fdinfo(&holder, table->thread_dir, table->events[i])) {
			if (errno == ENOENT)
				continue;
			return false;
		}
		if (!ARRAY_PUSH(scan->found.items, scan->found.count)) {
			errno = ENOMEM;
			return false;
		}
		scan->found.items[scan->found.count - 1] = holder;
	}
	return true;
}

/* Having no BPF is no failure; running out of memory or descriptors is. */
static bool load_program(struct scan *scan)
{
	if (scan->program >= 0 || !(scan->methods & HOLDERS_BY_BPF))
		return true;
	scan->methods &= ~(unsigned int)HOLDERS_BY_BPF;
	scan->program = holders_bpf_load();
	return scan->program >= 0 || (errno != ENOMEM && errno != EMFILE && errno != ENFILE);
}

static bool describe(struct scan *scan, const struct table *table, const struct holder *process)
{
	const size_t first = scan->found.count;
	bool are_known = true;

	if (!add_descriptors(scan, table, process))
		return false;
	for (size_t i = first; i < scan->found.count; i++)
		are_known &= scan->found.items[i].is_known;
	if (are_known)
		return true;
	if (!load_program(scan))
		return false;
	if (scan->program < 0)
		return true;
	scan->found.count = first;
	return holders_bpf_describe(scan->program, table->thread, process, &scan->found);
}

static bool scan_process(struct scan *scan, int proc, const char *name, pid_t pid)
{
	AUTO_CLOSE int dir = openat(proc, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	__attribute__((cleanup(table_deinit))) struct table table = { -1, .is_empty = true };
	struct holder process = { .pid = pid, .descriptors = 1 };

	if (dir < 0 || !table_read(&table, dir, ".", pid) ||
	    (table.is_empty && !table_read_any_thread(&table, dir)))
		return false;
	return !table.event_count || (identify(&process, dir, table.thread_dir, scan->viewer) &&
				      describe(scan, &table, &process));
}

static bool scan_processes(struct scan *scan)
{
	AUTO_CLOSE_DIR DIR *proc = open_dir(AT_FDCWD, "/proc");
	const pid_t self = getpid();
	const char *name;
	pid_t pid;

	while (proc && (name = next_number(proc, &pid))) {
		if (pid != self && !scan_process(scan, dirfd(proc), name, pid) &&
		    !is_gone_or_hidden(errno))
			return false;
	}
	return errno == 0;
}

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_holders(const void *left_item, const void *right_item)
{
	const struct holder *left = left_item;
	const struct holder *right = right_item;
	int order = ORDER(left->pid, right->pid);

	if (!order)
		order = ORDER(left->is_known, right->is_known);
	if (!order)
		order = ORDER(left->type, right->type);
	for (size_t i = 0; !order && i < ATTR_CONFIG_WORDS; i++)
		order = ORDER(left->config[i], right->config[i]);
	return order;
}

static void merge_alike(struct holders *holders)
{
	size_t last = 0;

	if (!holders->count)
		return;
	qsort(holders->items, holders->count, sizeof(*holders->items), compare_holders);
	for (size_t i = 1; i < holders->count; i++) {
		if (compare_holders(&holders->items[last], &holders->items[i]) == 0)
			holders->items[last].descriptors++;
		else
			holders->items[++last] = holders->items[i];
	}
	holders->count = last + 1;
}

bool holders_scan_by(struct holders *holders, unsigned int methods, uid_t viewer,
		     struct error *error)
{
	struct scan scan = { .viewer = viewer, .methods = methods, .program = -1 };
	const bool is_complete = scan_processes(&scan);

	if (is_complete) {
		merge_alike(&scan.found);
	} else {
		error_set(error, errno, "cannot look through /proc for perf events: %m");
		holders_deinit(&scan.found);
	}
	close_at(&scan.program);
	*holders = scan.found;
	return is_complete;
}

bool holders_scan(struct holders *holders, uid_t viewer, struct error *error)
{
	return holders_scan_by(holders, HOLDERS_BY_FDINFO | HOLDERS_BY_BPF, viewer, error);
}

void holders_deinit(struct holders *holders)
{
	free(holders->items);
	*holders = (struct holders){ 0 };
}
