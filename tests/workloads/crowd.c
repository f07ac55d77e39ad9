/*
 * crowd THREADS CALLS [restless]: starts the threads and prints a line. After SIGUSR1, each makes
 * lseek(-1, 0, SEEK_SET) CALLS times. Until then, a restless thread keeps handing over to a new
 * one.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long calls;
static bool is_restless;
static sem_t go, done;
static pthread_attr_t attributes;

static void *take_part(void *unused);

static void add_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, &attributes, take_part, NULL) != 0)
		_exit(EXIT_FAILURE);
}

static void *take_part(void *unused)
{
	if ((is_restless ? sem_trywait(&go) : sem_wait(&go)) != 0) {
		usleep(500);
		add_thread();
		return unused;
	}
	for (long i = 0; i < calls; i++)
		syscall(SYS_lseek, -1L, 0L, (long)SEEK_SET);
	sem_post(&done);
	return unused;
}

int main(int argc, char **argv)
{
	sigset_t signals;

	if (argc < 3)
		return EXIT_FAILURE;
	const long threads = strtol(argv[1], NULL, 10);

	calls = strtol(argv[2], NULL, 10);
	is_restless = argc > 3;
	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, (size_t)256 * 1024);
	for (long i = 0; i < threads; i++)
		add_thread();
	if (write(STDOUT_FILENO, "ready\n", 6) < 0)
		return EXIT_FAILURE;
	while (sigwaitinfo(&signals, NULL) < 0)
		;
	for (long i = 0; i < threads; i++)
		sem_post(&go);
	for (long i = 0; i < threads; i++)
		sem_wait(&done);
	return EXIT_SUCCESS;
}
