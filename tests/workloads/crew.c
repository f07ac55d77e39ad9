/*
 * crew ORDERS ANSWERS THREADS: starts THREADS waiting threads, then obeys the lines of the FIFO
 * ORDERS and answers each in the FIFO ANSWERS with the number of waiting threads.
 * A "call" is lseek(1000000 + the crew's pid, i, SEEK_SET), which no other process makes.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	WAITERS_MAX = 400,
	STACK_SIZE = 256 * 1024
};

#define WATCHED ((void *)0x20000000)

static long descriptor, calls_wanted;
static sem_t go[WAITERS_MAX], done;
static atomic_int waiters;
static _Atomic int64_t calm_time; /* when the storm ends */

static void check(bool is_fine, const char *what)
{
	if (is_fine)
		return;
	perror(what);
	_exit(1);
}

/* Not dprintf, which seeks. */
static bool say(int fd, int number)
{
	char line[16];

	return write(fd, line, (size_t)snprintf(line, sizeof(line), "%d\n", number)) > 0;
}

static pthread_t spawn(void *(*body)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	check(pthread_create(&thread, &attributes, body, NULL) == 0, "pthread_create");
	pthread_attr_destroy(&attributes);
	return thread;
}

static void *call(void *unused)
{
	for (long i = 0; i < calls_wanted; i++)
		syscall(SYS_lseek, descriptor, i, (long)SEEK_SET);
	return unused;
}

static int64_t milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* In a storm each waiter makes the next, so a thread missed or attached twice passes that on. */
static void *wait_for_orders(void *unused)
{
	sem_t *own = &go[atomic_fetch_add(&waiters, 1)];

	if (milliseconds() < calm_time && waiters < WAITERS_MAX) {
		usleep(200);
		spawn(wait_for_orders);
	} else {
		sem_post(&done);
	}
	while (sem_wait(own) == 0) {
		call(NULL);
		sem_post(&done);
	}
	return unused;
}

static void *pass_away(void *unused)
{
	return unused;
}

static void *churn(void *unused)
{
	while (milliseconds() < calm_time)
		pthread_join(spawn(pass_away), NULL);
	return unused;
}

/* Makes threads without a pause for as long as it takes to write its own pid to a file. */
static void storm(const char *target)
{
	const int fd = open(target, O_WRONLY | O_CLOEXEC);

	/* In an emulator, a whole storm would outlast pmufs's patience. */
	calm_time = getenv("GUEST") ? milliseconds() + 300 : INT64_MAX;
	const pthread_t churner = spawn(churn);

	spawn(wait_for_orders);
	check(say(fd, getpid()), target);
	calm_time = 0;
	close(fd);
	pthread_join(churner, NULL);
	sem_wait(&done);
}

static void call_in_each(void)
{
	for (int i = 0; i < waiters; i++)
		sem_post(&go[i]);
	for (int i = 0; i < waiters; i++)
		sem_wait(&done);
}

static void call_in_child(void)
{
	const pid_t child = fork();

	if (child == 0) {
		call(NULL);
		_exit(0);
	}
	check(waitpid(child, NULL, 0) == child, "fork");
}

static void move_to(long cpu)
{
	cpu_set_t one = { 0 };

	CPU_SET((size_t)cpu, &one);
	check(sched_setaffinity(0, sizeof(one), &one) == 0, "sched_setaffinity");
}

static void hop(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		move_to(i % 2);
		syscall(SYS_lseek, descriptor, i, (long)SEEK_SET);
	}
}

static void store(volatile long *watched, long times)
{
	for (long i = 0; i < times; i++)
		*watched = i;
}

static void obey(const char *verb, const char *argument, long *watched)
{
	const long number = calls_wanted = strtol(argument, NULL, 10);

	if (strcmp(verb, "first") == 0)
		call(NULL);
	else if (strcmp(verb, "each") == 0)
		call_in_each();
	else if (strcmp(verb, "thread") == 0)
		pthread_join(spawn(call), NULL);
	else if (strcmp(verb, "child") == 0)
		call_in_child();
	else if (strcmp(verb, "storm") == 0)
		storm(argument);
	else if (strcmp(verb, "cpu") == 0)
		move_to(number);
	else if (strcmp(verb, "hop") == 0)
		hop(number);
	else if (strcmp(verb, "store") == 0)
		store(watched, number);
	else
		check(strcmp(verb, "name") == 0 && prctl(PR_SET_NAME, argument) == 0, verb);
}

int main(int argc, char **argv)
{
	check(argc == 4, "usage: crew ORDERS ANSWERS THREADS");
	FILE *orders = fopen(argv[1], "re");
	const int answers = open(argv[2], O_WRONLY | O_CLOEXEC);
	long *watched =
		mmap(WATCHED, sizeof(long), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0);
	char verb[16], argument[256];

	check(orders && answers >= 0 && watched == WATCHED, "crew");
	descriptor = 1000000L + getpid();
	sem_init(&done, 0, 0);
	for (int i = 0; i < WAITERS_MAX; i++)
		sem_init(&go[i], 0, 0);
	for (long i = strtol(argv[3], NULL, 10); i > 0; i--) {
		spawn(wait_for_orders);
		sem_wait(&done);
	}
	while (say(answers, waiters) && fscanf(orders, "%15s %255[^\n]", verb, argument) == 2)
		obey(verb, argument, watched);
	_exit(0);
}
