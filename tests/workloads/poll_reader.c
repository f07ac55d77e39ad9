/*
 * poll_reader FILE: copies an idle stream with O_NONBLOCK and poll. It prints "idle" once both have
 * said that there is nothing, and fails if poll ever promises what read does not give.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct pollfd stream = { .fd = argc == 2 ? open(argv[1], O_RDONLY | O_NONBLOCK) : -1,
				 .events = POLLIN };
	char bytes[4096];
	ssize_t size = read(stream.fd, bytes, sizeof(bytes));

	if (size >= 0 || errno != EAGAIN || poll(&stream, 1, 0) != 0)
		return 1;
	dprintf(STDOUT_FILENO, "idle\n");
	while (poll(&stream, 1, -1) == 1 && (size = read(stream.fd, bytes, sizeof(bytes))) > 0)
		if (write(STDOUT_FILENO, bytes, (size_t)size) != size)
			return 2;
	return size == 0 ? 0 : 3;
}
