/*
 * subject wait [LIBRARY]  prints the addresses of its parts, and waits for the end of its input
 * subject orphan          the same from a second thread, once the first has exited
 * subject call            calls getppid from main > outer > middle > leaf, and again from a handler
 * subject spin            computes in the same functions
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define DISTINCT __attribute__((noinline, used))

volatile long counter = 1;
long zeroed;
__thread long per_thread;
static long rounds;

DISTINCT static void leaf(void)
{
	for (long i = 0; i < rounds; i++)
		counter++;
	counter += getppid();
}

DISTINCT static void middle(void)
{
	char frame[200];

	/* The frame stays large, and the way to leaf() has no conditional branch. */
	frame[0] = 1;
	__asm__ volatile("" : : "r"(frame) : "memory");
	leaf();
	counter += frame[0];
}

DISTINCT static void outer(void)
{
	middle();
	counter++;
}

DISTINCT static void handler(int signal)
{
	outer();
	counter += signal;
}

DISTINCT _Noreturn static void finish(void)
{
	counter += getppid();
	_exit(0);
}

/* Its return address is the first byte of whatever follows it. */
DISTINCT static void ends_in_call(void)
{
	finish();
}

static void *tell_and_wait(void *library)
{
	void *loaded = library ? dlopen(library, RTLD_NOW) : NULL;
	void *generated =
		mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	printf("leaf=%p counter=%p lseek=%p malloc=%p late=%p generated=%p\n", (void *)leaf,
	       (void *)&counter, dlsym(RTLD_NEXT, "lseek"), dlsym(RTLD_NEXT, "malloc"),
	       loaded ? dlsym(loaded, "late") : NULL, generated);
	fflush(stdout);
	while (getchar() != EOF)
		;
	exit(0);
}

static void *outlive(void *leader)
{
	char link[1];

	prctl(PR_SET_NAME, "orphan");
	pthread_join(*(pthread_t *)leader, NULL);
	while (readlink("/proc/self/exe", link, sizeof(link)) > 0)
		usleep(1000);
	return tell_and_wait(NULL);
}

int main(int count, char **arguments)
{
	static pthread_t leader, thread;
	const char *mode = count > 1 ? arguments[1] : "";

	if (!strcmp(mode, "wait"))
		tell_and_wait(arguments[2]);
	if (!strcmp(mode, "orphan")) {
		leader = pthread_self();
		pthread_create(&thread, NULL, outlive, &leader);
		pthread_exit(NULL);
	}
	rounds = strcmp(mode, "spin") ? 0 : 30000000;
	outer();
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	ends_in_call();
}
