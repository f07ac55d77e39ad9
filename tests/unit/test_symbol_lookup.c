#include "scene.h"

static int open_subject(const char *name)
{
	return open(subject(name), O_RDONLY | O_CLOEXEC);
}

static void assert_refusal(const struct error *error, int code, const char *part)
{
	assert_contains(error->text, part);
	assert_int_equal(error->code, code);
}

static void finds_what_objdump_shows(void **state)
{
	(void)state;
	static const char *const programs[][2] = {
		{ "pie", "pie" }, { "fixed", "fixed" }, { "lld", "lld" }, { "pie.stripped", "pie" }
	};

	for (size_t i = 0; i < ARRAY_LENGTH(programs); i++) {
		const struct found_symbol found =
			symbol_of(subject(programs[i][0]), "leaf", SYMBOL_ANY);
		const char *line =
			shell("objdump -dF $S/%s | grep '^[0-9a-f]* <leaf>'", programs[i][1]);

		assert_int_equal(found.address, strtoull(line, NULL, 16));
		assert_int_equal(found.file_offset, strtoull(strrchr(line, ' '), NULL, 16));
	}
}

static void finds_variables(void **state)
{
	(void)state;
	assert_int_equal(symbol_of(subject("pie"), "counter", SYMBOL_ANY).size, sizeof(long));
	assert_int_not_equal(symbol_of(subject("pie"), "counter", SYMBOL_ANY).file_offset, 0);
	assert_int_equal(symbol_of(subject("pie"), "zeroed", SYMBOL_ANY).file_offset, 0);
}

static void finds_by_other_spellings(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "overloads.so", "garden::Bed<int>::sow", "_ZN6garden3BedIiE3sowEi" },
		{ "overloads.so", "garden::water(double)", "_ZN6garden5waterEd" },
		{ "late.so", "plant::grow", "_ZN5plant4grow17h0123456789abcdefE" },
		{ "late.so", "versioned", "new_version" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		const char *path = subject(cases[i][0]);

		assert_int_equal(symbol_of(path, cases[i][1], SYMBOL_CODE).address,
				 symbol_of(path, cases[i][2], SYMBOL_CODE).address);
	}
}

static void probes_power_at_the_local_entry(void **state)
{
	(void)state;
	assert_int_equal(symbol_of(subject("power.so"), "middle", SYMBOL_CODE).file_offset,
			 symbol_of(subject("power.so"), "middle", SYMBOL_ANY).file_offset + 8);
}

static void refusals_name_the_way_out(void **state)
{
	(void)state;
	static const struct {
		const char *file, *name;
		int code;
		const char *part;
	} cases[] = {
		{ "pie", "midle", ENOENT, "did you mean \"middle\"?" },
		{ "pie", "getppid", ENOENT, "has no symbol \"getppid\"" },
		{ "pie.stripped", "handler", ENOENT, "it is stripped" },
		{ "pie", "counter", EINVAL, "is data" },
		{ "pie", "per_thread", EINVAL, "thread-local" },
		{ "late.so", "chosen", EINVAL, "only hit the resolver" },
		{ "late.so", "chosen", EINVAL, "such as __chosen_plain" },
		{ "overloads.so", "garden::water", EINVAL, "_ZN6garden5waterEi at 0x" },
		{ "overloads.so", "garden::watr", ENOENT, "did you mean \"garden::water\"?" },
		{ "/etc/passwd", "main", ENOEXEC, "/etc/passwd: it is not an ELF" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		const char *file = cases[i].file;
		AUTO_CLOSE int fd =
			*file == '/' ? open(file, O_RDONLY | O_CLOEXEC) : open_subject(file);
		struct found_symbol found;
		struct error error;

		assert_false(symbol_find(&own_access, fd, file, cases[i].name, SYMBOL_CODE, &found,
					 &error));
		assert_refusal(&error, cases[i].code, cases[i].part);
	}
}

static void finds_programs_by_short_name(void **state)
{
	(void)state;
	static const char *const cases[][2] = { { "libc", "/libc.so.6" },
						{ "libc.so", "/libc.so.6" },
						{ "libc.so.6", "/libc.so.6" },
						{ "libcmocka", "/libcmocka.so" },
						{ "sh", "bin/sh" } };
	struct error error;

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		AUTO_FREE char *path = program_find(&own_access, cases[i][0], &error);

		assert_contains(path ? path : error.text, cases[i][1]);
	}
	assert_null(program_find(&own_access, "libcmoka", &error));
	assert_refusal(&error, ENOENT, "did you mean \"libcmocka\"?");
}

static void checks_offsets(void **state)
{
	(void)state;
	AUTO_CLOSE int native = open_subject("pie");
	AUTO_CLOSE int foreign =
		open_subject(strstr(shell("uname -m"), "ppc") ? "arm64.so" : "power.so");
	const uint64_t offset = symbol_of(subject("pie"), "leaf", SYMBOL_CODE).file_offset;
	struct error error;

	assert_true(program_check_offset(native, "pie", offset, &error));
	assert_false(program_check_offset(native, "pie", BASE, &error));
	assert_refusal(&error, EINVAL, "there is code from 0x");
	assert_false(program_check_offset(foreign, "foreign", offset, &error));
	assert_refusal(&error, ENOEXEC, "another kind of processor");
}

static void recognises_go(void **state)
{
	(void)state;
	AUTO_CLOSE int c = open_subject("pie");
	AUTO_CLOSE int go = open(shell("printf %%s $(go env GOROOT)/bin/go"), O_RDONLY | O_CLOEXEC);

	assert_false(program_is_go(c));
	assert_true(program_is_go(go));
}

static bool place_counter(const char *program, int pid, uint64_t *address, struct error *error)
{
	AUTO_CLOSE int fd = open_subject(program);

	return program_runtime_address(&own_access, fd, program, pid,
				       symbol_of(subject(program), "counter", SYMBOL_ANY).address,
				       address, error);
}

static void places_a_variable_in_a_process(void **state)
{
	(void)state;
	uint64_t address = 0;
	struct error error;

	start_child("exec $S/lld wait");
	assert_true(place_counter("lld", scene.child, &address, &error));
	assert_int_equal(address, told("counter="));
	assert_false(place_counter("pie", scene.child, &address, &error));
	assert_refusal(&error, ENOENT, "has not loaded pie");
	assert_false(place_counter("pie", ABSENT_PID, &address, &error));
	assert_refusal(&error, ESRCH, "process 5000000");
	assert_false(place_counter("pie", 0, &address, &error));
	assert_refusal(&error, EINVAL, "-no-pie");
	stop_child();
	start_child("exec $S/fixed wait");
	assert_true(place_counter("fixed", 0, &address, &error));
	assert_int_equal(address, told("counter="));
}

static void finds_kernel_symbols(void **state)
{
	(void)state;
	static const struct file_access other = { open_other_kernel, NULL };
	struct found_symbol found;
	struct error error;

	assert_true(kernel_symbol_find(&own_access, "schedule", &found, &error));
	assert_int_equal(found.address,
			 strtoull(shell("grep ' T schedule$' /proc/kallsyms"), NULL, 16));
	shell("printf '0 T hidden\\n10 t twice\\n20 T single\\n20 T alias\\n48 t twice\\n' "
	      ">kallsyms");
	assert_true(kernel_symbol_find(&other, "single", &found, &error));
	assert_int_equal(found.size, 0x28);
	assert_false(kernel_symbol_find(&other, "singel", &found, &error));
	assert_refusal(&error, ENOENT, "did you mean \"single\"?");
	assert_false(kernel_symbol_find(&other, "twice", &found, &error));
	assert_refusal(&error, EINVAL, "twice at 0x10, twice at 0x48");
	assert_false(kernel_symbol_find(&other, "hidden", &found, &error));
	assert_refusal(&error, EACCES, "kptr_restrict");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(finds_what_objdump_shows),
		SCENE_TEST(finds_variables),
		SCENE_TEST(finds_by_other_spellings),
		SCENE_TEST(probes_power_at_the_local_entry),
		SCENE_TEST(refusals_name_the_way_out),
		SCENE_TEST(finds_programs_by_short_name),
		SCENE_TEST(checks_offsets),
		SCENE_TEST(recognises_go),
		SCENE_TEST(places_a_variable_in_a_process),
		SCENE_TEST(finds_kernel_symbols),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
