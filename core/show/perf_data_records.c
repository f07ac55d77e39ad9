#include "base/memory.h"
#include "show/perf_file.h"
#include "symbols/module.h"

#include <stdio.h>

enum {
	KALLSYMS_HEAD_MAX = 4096, /* lines; per-CPU variables may come before the kernel's start */
	RECORD_SIZE_MAX = UINT16_MAX & ~7,
};

/* Where the kernel's own code lies. */
struct kernel_extent {
	struct perf_data *file;
	char name[32]; /* perf finds how far the kernel has moved from the symbol at its end */
	uint64_t start, end;
	size_t lines;
};

void put_zeros(struct text *out, size_t count)
{
	char *room = text_room(out, count);

	if (room) {
		memset(room, 0, count);
		out->length += count;
	}
}

void put_padded(struct text *out, const char *string)
{
	text_add(out, string);
	put_zeros(out, 8 - strlen(string) % 8);
}

void put_at(struct text *out, size_t offset, const void *bytes, size_t size)
{
	if (!out->failed)
		memcpy(out->data + offset, bytes, size);
}

size_t record_begin(struct text *out, uint32_t type, uint32_t misc)
{
	const struct perf_event_header header = { .type = type, .misc = (uint16_t)misc };
	const size_t start = out->length;

	text_add_bytes(out, &header, sizeof(header));
	return start;
}

void record_end(struct text *out, size_t start)
{
	const uint16_t size = (uint16_t)(out->length - start);

	put_at(out, start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static void put_task(struct text *out, const struct entry *entry)
{
	put_u32(out, entry->pid);
	put_u32(out, entry->tid);
}

static void put_cpu(struct text *out, const struct entry *entry)
{
	put_u32(out, entry->cpu);
	put_u32(out, 0);
}

void record_end_with_id(struct text *out, size_t start, const struct entry *entry, size_t member)
{
	put_task(out, entry);
	put_u64(out, entry->time);
	put_cpu(out, entry);
	put_u64(out, member + 1);
	record_end(out, start);
}

/*
 * The kernel fills a record to the brim with stack, and the file's has more fields. Gives up the
 * far end of the copy, which lies just before its valid size and the interrupt's registers.
 */
static void shorten_stack(struct text *out, const struct sample_entry *entry,
			  const union attr *attr, size_t excess)
{
	const unsigned char *end = (const unsigned char *)entry + entry->head.size;
	struct sample sample;
	uint64_t size;

	if (out->failed || !sample_decode(&sample, entry, attr) || !sample.stack) {
		out->failed = true;
		return;
	}
	const size_t stack = out->length - (size_t)(end - sample.stack);

	memcpy(&size, sample.stack - sizeof(size), sizeof(size));
	if (size <= excess) {
		out->failed = true;
		return;
	}
	size -= excess;
	const uint64_t valid = sample.stack_size < size ? sample.stack_size : size;

	out->length -= excess;
	memmove(out->data + stack + size, out->data + stack + size + excess,
		out->length - stack - size);
	put_at(out, stack - sizeof(size), &size, sizeof(size));
	put_at(out, stack + size, &valid, sizeof(valid));
}

void perf_file_add_sample(struct perf_data *file, const struct sample_entry *entry)
{
	const union attr *attr = &file->events[entry->head.member].attr;
	const size_t address_words = attr->perf.sample_type & PERF_SAMPLE_ADDR ? 1 : 0;
	struct text *out = &file->out;
	const size_t start = record_begin(out, PERF_RECORD_SAMPLE, entry->head.misc);

	put_u64(out, entry->head.member + UINT64_C(1));
	put_u64(out, entry->ip);
	put_task(out, &entry->head);
	put_u64(out, entry->head.time);
	if (address_words)
		put_u64(out, entry->tail[0]);
	put_cpu(out, &entry->head);
	put_u64(out, entry->period);
	text_add_bytes(out, entry->tail + address_words,
		       entry->head.size - sizeof(*entry) - address_words * sizeof(uint64_t));
	if (out->length - start > RECORD_SIZE_MAX)
		shorten_stack(out, entry, attr, out->length - start - RECORD_SIZE_MAX);
	record_end(out, start);
}

static size_t begin_comm(struct text *out, const struct comm_entry *entry)
{
	const size_t start =
		record_begin(out, PERF_RECORD_COMM, entry->head.misc & PERF_RECORD_MISC_COMM_EXEC);
	char comm[COMM_SIZE] = "";

	memcpy(comm, entry->comm, COMM_SIZE - 1);
	put_task(out, &entry->head);
	put_padded(out, comm);
	return start;
}

static size_t begin_mmap(struct perf_data *file, const struct mmap_entry *entry)
{
	struct text *out = &file->out;
	struct module *module = module_of(entry);
	const bool is_file = module && module->key.kind == MODULE_FILE;
	/* Not the vDSO's: given one, perf looks only in its cache, where nothing has put it. */
	const struct build_id *id = is_file ? module_build_id(module, entry->head.time) : NULL;
	const size_t start = record_begin(out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);

	if (id)
		perf_file_list_build_id(file, module->key.path, PERF_RECORD_MISC_USER, id->bytes,
					id->size);
	put_task(out, &entry->head);
	put_u64(out, entry->start);
	put_u64(out, entry->length);
	put_u64(out, entry->file_offset);
	put_u32(out, entry->major);
	put_u32(out, entry->minor);
	put_u64(out, entry->inode);
	put_u64(out, entry->inode_generation);
	put_u32(out, entry->protection);
	put_u32(out, entry->flags);
	put_padded(out, id ? module->key.path : entry->path);
	return start;
}

static size_t begin_fork(struct text *out, uint32_t type, const struct fork_entry *entry)
{
	const size_t start = record_begin(out, type, 0);

	put_u32(out, entry->head.pid);
	put_u32(out, entry->parent_pid);
	put_u32(out, entry->head.tid);
	put_u32(out, entry->parent_tid);
	put_u64(out, entry->head.time);
	return start;
}

void perf_file_add_task(struct perf_data *file, const struct entry *entry, uint64_t time)
{
	struct entry head = *entry;
	size_t start;

	if (entry->kind == ENTRY_COMM)
		start = begin_comm(&file->out, (const struct comm_entry *)entry);
	else if (entry->kind == ENTRY_MMAP)
		start = begin_mmap(file, (const struct mmap_entry *)entry);
	else if (entry->kind == ENTRY_FORK)
		start = begin_fork(&file->out, PERF_RECORD_FORK, (const struct fork_entry *)entry);
	/* Only decoders get exits: perf forgets a task at its EXIT, though samples still follow. */
	else if (entry->kind == ENTRY_EXIT && file->trace.form)
		start = begin_fork(&file->out, PERF_RECORD_EXIT,
				   &(struct fork_entry){ head, head.pid, head.tid });
	else
		return;
	head.time = time;
	record_end_with_id(&file->out, start, &head, file->first_member);
}

static void add_kernel_mapping(struct perf_data *file, const char *name, uint64_t address,
			       uint64_t size, uint64_t offset)
{
	const struct entry head = { .pid = UINT32_MAX };
	const size_t start = record_begin(&file->out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	put_task(&file->out, &head);
	put_u64(&file->out, address);
	put_u64(&file->out, size);
	put_u64(&file->out, offset);
	put_padded(&file->out, name);
	record_end_with_id(&file->out, start, &head, file->first_member);
}

static bool find_kernel_start(void *context, const struct kallsym *symbol)
{
	struct kernel_extent *kernel = context;

	if (strcmp(symbol->name, "_text") != 0 && strcmp(symbol->name, "_stext") != 0)
		return ++kernel->lines < KALLSYMS_HEAD_MAX;
	snprintf(kernel->name, sizeof(kernel->name), "[kernel.kallsyms]%s", symbol->name);
	kernel->start = symbol->address;
	return false;
}

static void add_kernel_module(void *context, const char *name, uint64_t start, uint64_t size)
{
	struct kernel_extent *kernel = context;
	char bracketed[80];

	if (start > kernel->start && start < kernel->end)
		kernel->end = start;
	snprintf(bracketed, sizeof(bracketed), "[%s]", name);
	if (start)
		add_kernel_mapping(kernel->file, bracketed, start, size, 0);
}

static void list_kernel_build_id(struct perf_data *file)
{
	const struct file_access *access = file->source->access;
	AUTO_CLOSE int fd = access->open(access->context, "/sys/kernel/notes");
	char notes[4096];
	const ssize_t size = fd < 0 ? -1 : read(fd, notes, sizeof(notes));
	struct build_id id = { 0 };

	if (size > 0)
		build_id_from_notes(&id, notes, (size_t)size);
	if (id.size)
		perf_file_list_build_id(file, "[kernel.kallsyms]", PERF_RECORD_MISC_KERNEL,
					id.bytes, id.size);
}

void perf_file_add_kernel(struct perf_data *file)
{
	struct kernel_extent kernel = { .file = file, .end = UINT64_MAX };

	list_kernel_build_id(file);
	if (!kallsyms_each(file->source->access, find_kernel_start, &kernel) || !kernel.start)
		return;
	kernel_modules_each(file->source->access, add_kernel_module, &kernel);
	add_kernel_mapping(file, kernel.name, kernel.start, kernel.end - kernel.start,
			   kernel.start);
}
