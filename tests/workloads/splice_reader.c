/* splice_reader FILE: copies it as several cats do: fstat, sendfile, and read only if that fails.
 */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct stat status;
	char bytes[4096];
	ssize_t size;

	if (fstat(fd, &status) < 0 || status.st_size)
		return 1;
	while ((size = sendfile(STDOUT_FILENO, fd, NULL, sizeof(bytes))) > 0)
		;
	while (size && (size = read(fd, bytes, sizeof(bytes))) > 0)
		if (write(STDOUT_FILENO, bytes, (size_t)size) != size)
			return 2;
	return size == 0 ? 0 : 3;
}
