/*
 * windows [-s] MODE N: makes known numbers of calls inside and outside of functions. A call is
 * lseek(-1, OFFSET, $KEY). With -s it stops itself once its first threads exist.
 */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum offset {
	INSIDE = 1,
	OUTSIDE,
	ON,
	OFF,
	DECOY
};

static long key, amount;
static bool stops;
static pthread_barrier_t start;
static jmp_buf landing;
static volatile long flag;

static void calls(long count, enum offset offset)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_lseek, -1L, (long)offset, key);
}

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void move_to(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	require(sched_setaffinity(0, sizeof(set), &set) == 0);
}

static pthread_t spawn(void *(*work)(void *))
{
	pthread_t thread;

	require(pthread_create(&thread, NULL, work, NULL) == 0);
	return thread;
}

static void stop(void)
{
	require(raise(SIGSTOP) == 0);
}

static void await_observer(void)
{
	if (stops)
		stop();
}

/* Three calls on CPU 0 and four on CPU 1, with a sleep between. */
static void hop(long from)
{
	calls(3 + from, INSIDE);
	usleep(20);
	move_to(!from);
	calls(4 - from, INSIDE);
}

static void *hopper(void *unused)
{
	move_to(0);
	for (long i = 0; i < amount; i++) {
		hop(i % 2);
		calls(2, OUTSIDE);
	}
	return unused;
}

static void *early_hopper(void *unused)
{
	pthread_barrier_wait(&start);
	return hopper(unused);
}

static void *bystander(void *unused)
{
	for (long i = 0; i < amount; i++) {
		calls(50, OUTSIDE);
		usleep(20);
	}
	return unused;
}

/* Five hop N times: two early threads, a late one, a child and the main thread. */
static void crowd(void)
{
	pthread_barrier_init(&start, NULL, 3);
	pthread_t threads[4] = { spawn(early_hopper), spawn(early_hopper) };

	await_observer();
	pthread_barrier_wait(&start);
	threads[2] = spawn(hopper);
	threads[3] = spawn(bystander);
	const pid_t child = fork();

	require(child >= 0);
	hopper(NULL);
	if (!child)
		_exit(0);
	require(wait(NULL) == child);
	for (size_t i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void descend(long depth) // NOLINT(misc-no-recursion): it is what is being measured
{
	calls(1, INSIDE);
	if (depth > 1)
		descend(depth - 1);
	calls(1, INSIDE);
}

static void recurse(void)
{
	for (int i = 0; i < 3; i++) {
		descend(amount);
		calls(5, OUTSIDE);
	}
}

enum way_out {
	BY_RETURN,
	BY_JUMP,
	BY_EXIT,
	BY_EXEC,
	NEVER
};

static void leave(enum way_out way)
{
	calls(2, INSIDE);
	if (way == BY_JUMP)
		longjmp(landing, 1);
	if (way == BY_EXIT)
		syscall(SYS_exit, 0);
	if (way == BY_EXEC)
		execl("/proc/thread-self/exe", "windows", "burst", "5", NULL);
	if (way != NEVER)
		return;
	require(write(STDOUT_FILENO, "spinning\n", 9) == 9);
	for (;;)
		flag++;
}

static void jump(void)
{
	if (!setjmp(landing))
		leave(BY_JUMP);
	calls(5, OUTSIDE);
	leave(BY_RETURN);
	calls(5, OUTSIDE);
}

static void *quitter(void *unused)
{
	leave(BY_RETURN);
	calls(1, OUTSIDE);
	leave(BY_EXIT);
	return unused;
}

static void quit(void)
{
	for (long i = 0; i < amount; i++) {
		pthread_join(spawn(quitter), NULL);
		calls(1, OUTSIDE);
	}
}

static void *replacer(void *unused)
{
	leave(BY_EXEC);
	return unused;
}

/* A child's second thread calls exec. */
static void replace(void)
{
	if (fork() == 0)
		pthread_join(spawn(replacer), NULL);
	wait(NULL);
}

static void spin(void)
{
	calls(5, OUTSIDE);
	leave(NEVER);
}

static void burst(void)
{
	for (long i = 0; i < amount; i++) {
		leave(BY_RETURN);
		calls(1, OUTSIDE);
	}
}

static void churn(void)
{
	for (int round = 0; round < 2; round++) {
		quit();
		for (int i = 0; i < 100; i++)
			burst();
		stop();
	}
}

/* Without a probe's cost, and with second ons and offs, which do nothing. */
static void switches(void)
{
	for (long i = 0; i < amount; i++) {
		calls(1, DECOY);
		calls(1, OUTSIDE);
		calls(1, ON);
		calls(1, INSIDE);
		calls(1, DECOY);
		calls(1, ON);
		calls(2, INSIDE);
		calls(1, OFF);
		calls(1, OUTSIDE);
		calls(1, OFF);
	}
}

/* Each fault is followed by three calls and an off. */
static void *faulter(void *unused)
{
	const size_t page = (size_t)getpagesize(), size = (size_t)amount * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < (size_t)amount; i++) {
		if (i % 37 == 0)
			move_to((long)(i % 2));
		memory[i * page] = 1;
		calls(3, INSIDE);
		calls(1, OFF);
	}
	return unused;
}

static void fault(void)
{
	const pthread_t threads[] = { spawn(faulter), spawn(faulter), spawn(faulter) };

	for (size_t i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static long read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long nap(long milliseconds)
{
	usleep((useconds_t)milliseconds * 1000);
	return milliseconds + 1;
}

/* Prints the nanoseconds that the call took, seen from outside. */
static void sleep_once(void)
{
	const long before = read_clock(CLOCK_MONOTONIC);

	nap(amount);
	printf("%ld\n", read_clock(CLOCK_MONOTONIC) - before);
}

static void work(void)
{
	const long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + amount * 1000000;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		calls(100, OUTSIDE);
	stop();
}

static void phases(void)
{
	calls(100, OUTSIDE);
	flag = 1;
	calls(1, ON);
	calls(20, INSIDE);
	calls(1, ON);
	calls(30, INSIDE);
	for (long i = 0; i < amount; i++) {
		stop();
		calls(1, ON);
		calls(7, INSIDE);
	}
}

static void raise_flag(int signal)
{
	flag = signal;
}

/* Like phases, but it is busy with calls from the trigger until SIGUSR1. */
static void overrun(void)
{
	require(signal(SIGUSR1, raise_flag) != SIG_ERR);
	move_to(0);
	calls(100, OUTSIDE);
	calls(1, ON);
	while (!flag)
		calls(1, INSIDE);
	stop();
	calls(amount, INSIDE);
}

/* Calls, right up to an exec of the rest of the command line. */
static void lead_in(char **command)
{
	FILE *target = fopen(command[0], "we");

	require(target && fputs("self exec\n", target) >= 0 && fclose(target) == 0);
	calls(amount, OUTSIDE);
	execv(command[1], command + 1);
	abort();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "crowd", crowd },     { "recurse", recurse },	{ "jump", jump },
		      { "quit", quit },	      { "churn", churn },	{ "spin", spin },
		      { "burst", burst },     { "switches", switches }, { "fault", fault },
		      { "nap", sleep_once },  { "work", work },		{ "phases", phases },
		      { "replace", replace }, { "overrun", overrun } };
	const char *key_text = getenv("KEY");

	stops = argc > 1 && strcmp(argv[1], "-s") == 0;
	require(argc >= 3 + stops);
	argv += stops;
	key = key_text ? strtol(key_text, NULL, 10) : 0;
	amount = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "lead-in") == 0)
		lead_in(argv + 3);
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		if (modes[i].run != crowd)
			await_observer();
		modes[i].run();
		return 0;
	}
	return 2;
}
