/* calls N: calls marked(i, 7) for i from 0 to N-1. Each call makes lseek(-1, i, SEEK_SET). */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

long marked(long index, long seven);

long marked(long index, long seven)
{
	syscall(SYS_lseek, -1L, index, (long)SEEK_SET);
	return index + seven;
}

int main(int argc, char **argv)
{
	const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	for (long i = 0; i < count; i++)
		marked(i, 7);
	return 0;
}
