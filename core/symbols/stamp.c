#include "symbols/stamp.h"

#include "base/clock.h"
#include "base/hash.h"

#include <sys/stat.h>
#include <unistd.h>

/* A file's owner can set any time, so it is held to a range that leaves room for sums. */
static int64_t nanoseconds_of(struct timespec time)
{
	const int64_t last = INT64_MAX / 2 / (int64_t)SECOND;
	const int64_t seconds = time.tv_sec < 0 ? 0 : time.tv_sec > last ? last : time.tv_sec;

	return seconds * (int64_t)SECOND + time.tv_nsec;
}

bool stamp_take(struct stamp *stamp, int fd)
{
	unsigned char head[4096];
	const ssize_t size = pread(fd, head, sizeof(head), 0);
	struct stat status;

	if (size < 0 || fstat(fd, &status) < 0)
		return false;
	*stamp = (struct stamp){
		.device = status.st_dev,
		.inode = status.st_ino,
		.size = (uint64_t)status.st_size,
		.modified = nanoseconds_of(status.st_mtim),
		.changed = nanoseconds_of(status.st_ctim),
		.head = hash_bytes(0, head, (size_t)size),
	};
	return true;
}

bool stamp_same_contents(const struct stamp *one, const struct stamp *other)
{
	return one->size == other->size && one->modified == other->modified &&
	       one->head == other->head;
}

int64_t stamp_written_at(const struct stamp *stamp)
{
	/* A write sets both times; `touch` can put only the first in the future. */
	const int64_t written = stamp->modified < stamp->changed ? stamp->modified : stamp->changed;
	const int64_t now = (int64_t)clock_now();
	const int64_t age = (int64_t)clock_read(CLOCK_REALTIME) - written;

	/* A time in the future is another clock's, and says nothing. */
	return age < 0 ? -1 : now - age;
}
