#include "symbols/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool lines_each(int fd, uint64_t *offset, bool (*visit)(void *context, char *line), void *context)
{
	char buffer[32768];
	size_t held = 0;

	for (;;) {
		const ssize_t size =
			pread(fd, buffer + held, sizeof(buffer) - held, (off_t)(*offset + held));
		char *line = buffer, *end;

		if (size < 0 && errno == EINTR)
			continue;
		if (size <= 0)
			return size == 0;
		held += (size_t)size;
		while ((end = memchr(line, '\n', held))) {
			const size_t length = (size_t)(end - line) + 1;

			*end = '\0';
			if (!visit(context, line))
				return true;
			*offset += length;
			held -= length;
			line += length;
		}
		memmove(buffer, line, held);
	}
}
