#include "spec_support.h"

#define AUTO_LIST __attribute__((cleanup(event_list_deinit)))

static bool try_list(struct event_list *list, enum machine machine, const char *text,
		     struct error *error)
{
	return event_list_parse(list, text, 12,
				&(struct spec_context){ fixture(machine), NULL, "/home/me" },
				error);
}

static struct event_list parse_list(enum machine machine, const char *text)
{
	struct event_list list;
	struct error error;

	if (!try_list(&list, machine, text, &error))
		fail_msg("\"%s\" was refused: %s", text, error.text);
	check_list(fixture(machine), text);
	return list;
}

static void members_are_named_and_grouped(void **state)
{
	static const struct {
		const char *text, *members;
	} rows[] = {
		{ "task-clock,page-faults:u,{cycles,instructions}",
		  "task-clock 0 page-faults:u 0 cycles 1 instructions 1 " },
		{ "{cs}\nfaults , g{ r3c ,\nr3d }:k,", "cs 1 faults 0 r3c 2 r3d 2 " },
		{ "cpu-clock,freq=9,cs/period=1/k,cs/name=x/", "cpu-clock 0 cs:k 0 x 0 " },
		{ "cpu/event=0x3c,umask=1/u,imc/cas/",
		  "cpu_event=0x3c,umask=1_u 0 uncore_imc_cas_ 0 " },
		{ "./a:f%return r=%ax,libc:g,mem:0x10/8:w,vfs_read",
		  "._a:f%return 0 libc:g 0 mem:0x10_8:w 0 vfs_read 0 " },
		{ "irq:irq_handler_e*:k", "irq:irq_handler_entry:k 0 irq:irq_handler_exit:k 0 " },
		{ "{cs,raw_sys*:*}", "cs 1 raw_syscalls:sys_enter 1 raw_syscalls:sys_exit 1 " },
	};

	(void)state;
	need_tracefs();
	FOR_EACH_ROW(row, rows) {
		AUTO_LIST struct event_list list = parse_list(SERVER, row->text);
		AUTO_TEXT struct text members = { 0 };

		for (size_t i = 0; i < list.member_count; i++)
			text_printf(&members, "%s %u ", list.members[i].name,
				    list.members[i].group);
		expect_text(row->text, text_string(&members), row->members);
	}
}

static void a_group_adds_its_modifiers(void **state)
{
	AUTO_LIST struct event_list list = parse_list(SERVER, "{cycles:k,instructions}:uD");
	const struct perf_event_attr *leader = &list.members[0].encodings->attr.perf;
	const struct perf_event_attr *other = &list.members[1].encodings->attr.perf;

	(void)state;
	assert_true(leader->pinned && !leader->exclude_kernel && !leader->exclude_user);
	assert_true(!other->pinned && other->exclude_kernel && !other->exclude_user);
}

static void default_leaves_out_what_is_lacking(void **state)
{
	AUTO_LIST struct event_list guest = parse_list(GUEST, "default");
	AUTO_LIST struct event_list board = parse_list(BOARD, "default");

	(void)state;
	assert_string_equal(guest.text, "default");
	assert_int_equal(guest.member_count, 4);
	assert_int_equal(guest.left_out.count, 6);
	assert_string_equal(guest.left_out.items[0], "cycles");
	assert_int_equal(board.member_count, 5);
	assert_string_equal(board.members[4].name, "cycles");
}

static void toggles_name_members(void **state)
{
	AUTO_LIST struct event_list list =
		parse_list(SERVER, "cpu/r3c/,cs/on='cpu/r3c/',off=FAULTS/,faults/trigger_on=cs/");

	(void)state;
	assert_string_equal(list.members[1].starts.items[0], "cpu_r3c_");
	assert_string_equal(list.members[1].stops.items[0], "faults");
	assert_string_equal(list.members[2].trigger_on.items[0], "cs");
}

static void one_bad_member_refuses_the_list(void **state)
{
	static const struct refusal rows[] = {
		{ "cs,page-fault,cycles", ENOENT, "member \"page-fault\": " },
		{ "cs,{cycles,cpu/event=0x1000/}", EINVAL, "member \"cpu/event=0x1000/\": " },
		{ "sched:nothing*", ENOENT, "matches no tracepoint" },
		{ "cycl*", EINVAL, "tracepoints only" },
		{ "cs,cs/period=1/", EINVAL, "two members are named \"cs\"" },
		{ "cs/name=./", EINVAL, "file name" },
		{ "cs/on=cycle/,cycles", ENOENT, "did you mean \"cycles\"" },
		{ "cs/on=cs/", EINVAL, "cycle" },
		{ "cs/on=faults/,faults/off=cycles/,cycles/on=cs/", EINVAL, "cycle" },
		{ "cs/on=faults,trigger_on=faults/,faults", EINVAL, "cycle" },
		{ "syscalls:*", EFBIG, "max_members" },
		{ "r1,r2,r3,r4,r5,r6,r7,r8,r9,ra,rb,{rc,rd}", EFBIG, "max_members" },
		{ "{cs,faults", EINVAL, "closing brace" },
		{ "{cs,{faults}}", EINVAL, "holds another" },
		{ "{}", EINVAL, "empty" },
		{ "cs}", EINVAL, "out of place" },
		{ ",", EINVAL, "empty" },
	};
	char long_name[300];
	struct event_list list;
	struct error error;

	(void)state;
	need_tracefs();
	FOR_EACH_ROW(row, rows)
		expect_refusal(try_list(&list, SERVER, row->text, &error), &error, row);
	snprintf(long_name, sizeof(long_name), "/%0260d:f", 0);
	expect_refusal(try_list(&list, SERVER, long_name, &error), &error,
		       &(struct refusal){ long_name, EINVAL, "name=" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_are_named_and_grouped),
		cmocka_unit_test(a_group_adds_its_modifiers),
		cmocka_unit_test(default_leaves_out_what_is_lacking),
		cmocka_unit_test(toggles_name_members),
		cmocka_unit_test(one_bad_member_refuses_the_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
