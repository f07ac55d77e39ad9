/*
 * Reads other processes' perf_event_attr on kernels whose fdinfo does not show it. The program is
 * short enough to assemble here, so the build needs no BPF compiler.
 */
#include "kernel/holders_describe.h"

#ifdef HAVE_LIBBPF

#include "base/file.h"
#include "base/memory.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <linux/magic.h>
#include <pthread.h>

/* What the program writes for each anonymous file; `attr` means something only for a perf event. */
struct record {
	char name[16];
	union attr attr;
};

enum member {
	CONTEXT_META,
	CONTEXT_FILE,
	META_SEQ,
	FILE_INODE,
	FILE_PATH,
	FILE_PRIVATE,
	INODE_SUPER,
	SUPER_MAGIC,
	PATH_DENTRY,
	DENTRY_NAME,
	NAME_BYTES,
	EVENT_ATTR,
	ITERATOR_SCOPE,
	MEMBER_COUNT
};

static const struct {
	const char *type;
	const char *name;
} members[MEMBER_COUNT] = {
	[CONTEXT_META] = { "bpf_iter__task_file", "meta" },
	[CONTEXT_FILE] = { "bpf_iter__task_file", "file" },
	[META_SEQ] = { "bpf_iter_meta", "seq" },
	[FILE_INODE] = { "file", "f_inode" },
	[FILE_PATH] = { "file", "f_path" },
	[FILE_PRIVATE] = { "file", "private_data" },
	[INODE_SUPER] = { "inode", "i_sb" },
	[SUPER_MAGIC] = { "super_block", "s_magic" },
	[PATH_DENTRY] = { "path", "dentry" },
	[DENTRY_NAME] = { "dentry", "d_name" },
	[NAME_BYTES] = { "qstr", "name" },
	[EVENT_ATTR] = { "perf_event", "attr" },
	/* Never read: a kernel without it would ignore the thread asked for, and list them all. */
	[ITERATOR_SCOPE] = { "bpf_iter_seq_task_common", "type" },
};

/* All that is kept of the kernel's BTF, which takes megabytes. */
struct layout {
	int offsets[MEMBER_COUNT];
	int asked_type; /* in struct perf_event */
	int attr_size;
	int attach_id;
};

/* In bytes, looking inside unnamed members too; -1 if there is none. */
static int offset_in(const struct btf *btf, int type_id, const char *name)
{
	const struct btf_type *type = type_id > 0 ? btf__type_by_id(btf, (__u32)type_id) : NULL;

	for (__u32 i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		int inner = -1;

		if (!member->name_off)
			inner = offset_in(btf, btf__resolve_type(btf, member->type), name);
		else if (strcmp(btf__name_by_offset(btf, member->name_off), name) == 0)
			inner = 0;
		if (inner >= 0)
			return (int)(btf_member_bit_offset(type, i) / 8) + inner;
	}
	return -1;
}

static int find_struct(const struct btf *btf, const char *name)
{
	return btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT);
}

static bool find_layout(const struct btf *btf, struct layout *layout)
{
	const int attr_id = find_struct(btf, "perf_event_attr");

	for (size_t i = 0; i < MEMBER_COUNT; i++) {
		layout->offsets[i] =
			offset_in(btf, find_struct(btf, members[i].type), members[i].name);
		if (layout->offsets[i] < 0)
			return false;
	}
	if (attr_id < 0)
		return false;
	const __u32 attr_size = btf__type_by_id(btf, (__u32)attr_id)->size;

	layout->attr_size = attr_size < ATTR_SIZE_MAX ? (int)attr_size : ATTR_SIZE_MAX;
	/* Kernels that hand an event on to another PMU by rewriting attr.type keep the original. */
	layout->asked_type = offset_in(btf, find_struct(btf, "perf_event"), "orig_type");
	if (layout->asked_type < 0)
		layout->asked_type = layout->offsets[EVENT_ATTR];
	layout->attach_id = btf__find_by_name_kind(btf, "bpf_iter_task_file", BTF_KIND_FUNC);
	return layout->attach_id > 0;
}

static bool read_layout(struct layout *layout)
{
	libbpf_set_print(NULL);
	struct btf *btf = btf__parse_raw("/sys/kernel/btf/vmlinux");

	if (!btf)
		return false;
	const bool is_found = find_layout(btf, layout);

	btf__free(btf);
	errno = EOPNOTSUPP;
	return is_found;
}

#define INSTRUCTION(operation, to, from, offset, value) \
	((struct bpf_insn){ (operation), BPF_REG_##to, BPF_REG_##from, (__s16)(offset), (value) })
#define SET(to, value) INSTRUCTION(BPF_ALU64 | BPF_MOV, to, 0, 0, value)
#define COPY(to, from) INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define ADD(to, value) INSTRUCTION(BPF_ALU64 | BPF_ADD, to, 0, 0, value)
#define LOAD(to, from, offset) INSTRUCTION(BPF_LDX | BPF_MEM | BPF_DW, to, from, offset, 0)
#define CALL(helper) INSTRUCTION(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define RETURN SET(0, 0), INSTRUCTION(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)
#define RETURN_UNLESS(test, left, value) INSTRUCTION(BPF_JMP | (test), left, 0, 2, value), RETURN
/* The record is at the top of the stack. */
#define POINT_AT(to, field) \
	COPY(to, 10), ADD(to, (int)offsetof(struct record, field) - (int)sizeof(struct record))
/* Copies from the address in register 3. */
#define READ_INTO(helper, field, size) POINT_AT(1, field), SET(2, size), CALL(helper)

static int load_program(const struct layout *layout)
{
	const int *at = layout->offsets;
	const struct bpf_insn program[] = {
		COPY(6, 1),
		LOAD(7, 6, at[CONTEXT_FILE]),
		RETURN_UNLESS(BPF_JNE, 7, 0),

		/* Only the kernel names anonymous files, so there the name can be trusted. */
		LOAD(1, 7, at[FILE_INODE]),
		LOAD(1, 1, at[INODE_SUPER]),
		LOAD(1, 1, at[SUPER_MAGIC]),
		RETURN_UNLESS(BPF_JEQ, 1, ANON_INODE_FS_MAGIC),

		/* Reading from address 0 fails, and a read that fails fills with zeros. */
		SET(3, 0),
		READ_INTO(probe_read_kernel, name, (int)sizeof(struct record)),
		LOAD(3, 7, at[FILE_PATH] + at[PATH_DENTRY]),
		LOAD(3, 3, at[DENTRY_NAME] + at[NAME_BYTES]),
		READ_INTO(probe_read_kernel_str, name, (int)offsetof(struct record, attr)),

		LOAD(8, 7, at[FILE_PRIVATE]),
		COPY(3, 8),
		ADD(3, at[EVENT_ATTR]),
		READ_INTO(probe_read_kernel, attr, layout->attr_size),
		COPY(3, 8),
		ADD(3, layout->asked_type),
		READ_INTO(probe_read_kernel, attr.perf.type, (int)sizeof(__u32)),

		LOAD(1, 6, at[CONTEXT_META]),
		LOAD(1, 1, at[META_SEQ]),
		POINT_AT(2, name),
		SET(3, (int)sizeof(struct record)),
		CALL(seq_write),
		RETURN,
	};
	const struct bpf_prog_load_opts options = {
		.sz = sizeof(options),
		.expected_attach_type = BPF_TRACE_ITER,
		.attach_btf_id = (__u32)layout->attach_id,
	};

	/* The kernel offers these helpers only to programs that say this. */
	return bpf_prog_load(BPF_PROG_TYPE_TRACING, "pmufs_holders", "GPL", program,
			     ARRAY_LENGTH(program), &options);
}

int holders_bpf_load(void)
{
	/* The lock also covers libbpf's own record of what the kernel supports. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct layout layout;
	int program = -1;

	pthread_mutex_lock(&lock);
	if (layout.attach_id > 0 || read_layout(&layout))
		program = load_program(&layout);
	pthread_mutex_unlock(&lock);
	return program < 0 ? -1 : program;
}

static bool read_records(int program, pid_t thread, struct text *records)
{
	union bpf_iter_link_info scope = { .task.tid = (__u32)thread };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &scope,
		    .iter_info_len = sizeof(scope));
	AUTO_CLOSE int link = bpf_link_create(program, 0, BPF_TRACE_ITER, &options);
	AUTO_CLOSE int iterator = link < 0 ? -1 : bpf_iter_create(link);

	return iterator >= 0 && file_read_all(iterator, records);
}

bool holders_bpf_describe(int program, pid_t thread, const struct holder *process,
			  struct holders *found)
{
	AUTO_TEXT struct text records = { 0 };
	struct record record;

	if (!read_records(program, thread, &records))
		return false;
	for (size_t at = 0; at + sizeof(record) <= records.length; at += sizeof(record)) {
		memcpy(&record, records.data + at, sizeof(record));
		if (strncmp(record.name, "[perf_event]", sizeof(record.name)) != 0)
			continue;
		struct holder *holder = ARRAY_PUSH(found->items, found->count);

		if (!holder) {
			errno = ENOMEM;
			return false;
		}
		*holder = *process;
		holder->is_known = true;
		holder->type = record.attr.perf.type;
		for (unsigned int i = 0; i < ATTR_CONFIG_WORDS; i++)
			holder->config[i] = record.attr.words[attr_config_index(i)];
	}
	return true;
}

#else

int holders_bpf_load(void)
{
	errno = EOPNOTSUPP;
	return -1;
}

bool holders_bpf_describe(int program, pid_t thread, const struct holder *process,
			  struct holders *found)
{
	(void)program, (void)thread, (void)process, (void)found;
	errno = EOPNOTSUPP;
	return false;
}

#endif
