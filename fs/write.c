#include "operations.h"

#include "base/memory.h"
#include "event/change.h"
#include "handle.h"
#include "queued.h"

struct writing {
	struct job job;
	struct queued queued;
	struct handle *handle;
	pid_t writer;
	size_t size;
	char bytes[]; /* none, if there are too many */
};

static bool may_commit(void *queued)
{
	return queued_claim(queued);
}

/* A blank line or a comment after other lines changes nothing, and so starts no fresh run. */
static bool is_late_blank(const struct writing *writing)
{
	const struct handle *handle = writing->handle;
	struct error error;

	if (!handle->has_written || handle->written.length > limit_value(LIMIT_TEXT))
		return false;
	AUTO_FREE char *clean = clean_lines(writing->bytes, writing->size, &error);

	return clean && !*clean;
}

/* bash writes a line at a time, so each write replaces the setting with all so far. */
static bool write_with_earlier(const struct writing *writing, struct write_request *request,
			       struct error *error)
{
	struct handle *handle = writing->handle;
	const size_t before = handle->written.length;

	text_add_bytes(&handle->written, writing->bytes, writing->size);
	request->text = handle->written.data;
	request->size = handle->written.length;
	if (handle->written.failed)
		(void)fail_memory(error);
	else if (is_late_blank(writing) || event_write(handle->event, request, error))
		return true;
	handle->written.length = before;
	handle->written.failed = false;
	return false;
}

static bool takes_lines(const struct file *file)
{
	return file->type == FILE_SETTING && !setting_rule(file->setting)->is_one_value;
}

static bool write_setting(struct writing *writing, struct error *error)
{
	struct handle *handle = writing->handle;
	const struct file *file = handle->node.file;
	struct write_request request = { .setting = file->type == FILE_COUNT ? SETTING_COUNT
									     : file->setting,
					 .member = handle->member,
					 .text = writing->bytes,
					 .size = writing->size,
					 .appends = handle->appends,
					 .writer = writing->writer,
					 .rights = handle->rights,
					 .may_commit = may_commit,
					 .context = &writing->queued };

	if (!handle->appends && takes_lines(file) && writing->size <= limit_value(LIMIT_TEXT))
		return write_with_earlier(writing, &request, error);
	request.appends |= handle->has_written;
	return event_write(handle->event, &request, error);
}

/* bash goes on after a refused line, and the rest without it would be another setting. */
static bool write_unless_refused(struct writing *writing, struct error *error)
{
	struct handle *handle = writing->handle;

	if (handle->refusal) {
		*error = *handle->refusal;
		error_append(error, "; later lines are refused until the file is opened again");
		event_set_error(handle->event, error);
		return false;
	}
	if (write_setting(writing, error))
		return true;
	if (error->code != EINTR && takes_lines(handle->node.file))
		error_keep(&handle->refusal, error);
	return false;
}

static void write_and_reply(struct job *job)
{
	struct writing *writing = CONTAINER_OF(job, struct writing, job);
	struct handle *handle = writing->handle;
	struct error error = { 0 };
	const bool accepted = write_unless_refused(writing, &error);

	handle->has_written |= accepted;
	job_queue_next(&handle->event->queue);
	if (queued_claim(&writing->queued) && accepted)
		fuse_reply_write(writing->queued.request, writing->size);
	else if (writing->queued.request)
		fuse_reply_err(writing->queued.request, error.code);
	handle_put(handle);
	free(writing);
}

void on_write(fuse_req_t request, fuse_ino_t inode, const char *bytes, size_t size, off_t offset,
	      struct fuse_file_info *info)
{
	const size_t kept = size <= limit_value(LIMIT_TEXT) ? size : 0;
	struct writing *writing = malloc(sizeof(*writing) + kept);

	(void)inode, (void)offset;
	if (!writing) {
		fuse_reply_err(request, ENOMEM);
		return;
	}
	*writing = (struct writing){ .job.run = write_and_reply,
				     .handle = handle_of(info),
				     .writer = fuse_req_ctx(request)->pid,
				     .size = size };
	memcpy(writing->bytes, bytes, kept);
	ref_get(&writing->handle->ref);
	queued_begin(&writing->queued, request);
	job_queue_submit(&writing->handle->event->queue, &writing->job);
}
