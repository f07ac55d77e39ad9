/* chores WORD...: does the chore that each word names. Any other word becomes the thread's name. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile long tally;

/* Prints a line, and reads one. */
static void await(void)
{
	char byte;

	if (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1)
		exit(1);
}

/* 30 reads of 100 bytes and 10 of 5,000. */
static void reads(void)
{
	const int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	char bytes[5000];

	for (int i = 0; i < 40; i++)
		if (read(fd, bytes, i < 30 ? 100 : sizeof(bytes)) < 0)
			exit(1);
	close(fd);
}

static void allocate_small(void)
{
	free(malloc(100));
}

static void allocate_large(void)
{
	free(malloc(7000));
}

static void allocations(void)
{
	for (int i = 0; i < 20; i++)
		allocate_small();
	for (int i = 0; i < 3; i++)
		allocate_large();
}

static void long_nap(void)
{
	usleep(200000);
}

static void short_nap(void)
{
	usleep(1000);
}

/* 200 ms asleep at once, and 20 ms in 20 pieces. */
static void naps(void)
{
	long_nap();
	for (int i = 0; i < 20; i++)
		short_nap();
}

static void stores(void)
{
	for (long i = 0; i < 123; i++)
		tally = i;
}

static void touch(size_t pages)
{
	const size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		exit(1);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap(memory, pages * page);
}

/* Calls touch() 10 times, for 5 page faults each. */
static void faults(void)
{
	for (int i = 0; i < 10; i++)
		touch(5);
}

static const struct {
	const char *name;
	void (*perform)(void);
} chores[] = { { "await", await }, { "reads", reads },	 { "allocations", allocations },
	       { "naps", naps },   { "stores", stores }, { "faults", faults } };

static void perform(const char *word)
{
	for (size_t i = 0; i < sizeof(chores) / sizeof(*chores); i++)
		if (strcmp(word, chores[i].name) == 0) {
			chores[i].perform();
			return;
		}
	prctl(PR_SET_NAME, word);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		perform(argv[i]);
	return 0;
}
