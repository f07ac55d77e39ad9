/*
 * Timings that a shell would blur. Each prints nanoseconds.
 *   meter read N FILE           one open, read and close
 *   meter run N FILE COMMAND…   one command, and then a read of FILE unless that is -
 *   meter cpu PID               a process's CPU time so far
 *   meter arm N                 opening and enabling N counters on CPU 0, with no pmufs
 */
#include "base/clock.h"

#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_once(const char *path)
{
	char bytes[4096];
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || read(fd, bytes, sizeof(bytes)) < 0)
		err(EXIT_FAILURE, "%s", path);
	close(fd);
}

static void run_once(char **command)
{
	pid_t child;
	int status;

	if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 ||
	    waitpid(child, &status, 0) < 0 || status != 0)
		errx(EXIT_FAILURE, "%s failed", command[0]);
}

static uint64_t time_each(uint64_t count, const char *path, char **command)
{
	const uint64_t start = clock_now();

	for (uint64_t i = 0; i < count; i++) {
		if (*command)
			run_once(command);
		if (strcmp(path, "-") != 0)
			read_once(path);
	}
	return (clock_now() - start) / count;
}

static uint64_t time_arming(uint64_t count)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attr),
					      .config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
					      .disabled = 1 };
	const uint64_t start = clock_now();

	for (uint64_t i = 0; i < count; i++) {
		const int fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
			err(EXIT_FAILURE, "counter %ju", (uintmax_t)i);
	}
	return clock_now() - start;
}

int main(int argc, char **argv)
{
	const uint64_t number = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
	clockid_t clock;

	if (number && argc > 3)
		printf("%ju\n", (uintmax_t)time_each(number, argv[3], argv + 4));
	else if (number && strcmp(argv[1], "arm") == 0)
		printf("%ju\n", (uintmax_t)time_arming(number));
	else if (number && clock_getcpuclockid((pid_t)number, &clock) == 0)
		printf("%ju\n", (uintmax_t)clock_read(clock));
	else
		errx(EXIT_FAILURE, "usage: meter read|run|cpu|arm NUMBER [FILE [COMMAND...]]");
	return 0;
}
