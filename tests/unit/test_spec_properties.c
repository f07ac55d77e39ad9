/* Seeded random text: whatever is accepted reads back as the same thing. */
#include "spec_support.h"

enum {
	ROUNDS = 2000
};

static unsigned int seed;

/* Adds one of the choices, which are separated by |. */
static void add_one_of(struct text *text, const char *choices)
{
	int count = 1;

	for (const char *at = choices; *at; at++)
		count += *at == '|';
	for (int skipped = rand_r(&seed) % count; skipped; skipped--)
		choices += strcspn(choices, "|") + 1;
	text_add_bytes(text, choices, strcspn(choices, "|"));
}

static void add_event(struct text *text)
{
	const bool in_slashes = rand_r(&seed) % 2;

	add_one_of(text,
		   "cs|Cycles|instructions|r3c|mem-loads|LLC-loads|cas|cpu|intel_pt|sched:sched_"
		   "switch|./app:f|../a/b:ns::g+4%return|mem:0x10/8:w|mem:./a:v|kprobe:f");
	add_one_of(text, in_slashes ? "/" : "||:u|:kp");
	for (int i = rand_r(&seed) % 4; i > 0; i--) {
		add_one_of(text, in_slashes ? "," : ",|\n| , ");
		add_one_of(text,
			   "period=7|FREQ = "
			   "99|freq=5|name=a|name='b,c'|call-graph=dwarf|stack-size=9|mmap-pages=3|"
			   "event=0x1ff|ldlat=2|config1=4|trigger_on=./t:f|trigger_off='cs if a'");
	}
	if (in_slashes)
		add_one_of(text, "/|/u|/:kD|/P");
}

static bool event_round(struct text *text)
{
	add_event(text);
	return check_event(fixture(SERVER), NULL, text_string(text));
}

static bool list_round(struct text *text)
{
	add_event(text);
	add_one_of(text, ",{|\n{");
	add_event(text);
	text_add(text, ",faults");
	add_one_of(text, "}|}:u|}:pe|},default");
	return check_list(fixture(SERVER), text_string(text));
}

static void add_several(struct text *text, const char *choices)
{
	for (int i = rand_r(&seed) % 3; i >= 0; i--) {
		add_one_of(text, choices);
		if (i)
			add_one_of(text, " |,|\n");
	}
}

static bool target_round(struct text *text)
{
	add_several(text,
		    "all|none|self exec|pid 1|pid=22|333|tid 4|cgroup /a b|cpus 0-2|cpus=5,7");
	return check_target(text_string(text));
}

static bool registers_round(struct text *text)
{
	const struct register_set set =
		registers_of((enum architecture)(1 + rand_r(&seed) % 3), UINT64_MAX, UINT64_MAX);

	text_add_hex(text, ((uint64_t)rand_r(&seed) << 33 ^ (uint64_t)rand_r(&seed)) &
				   (set.general | set.pmu_only));
	return check_registers(&set, text_string(text));
}

static bool filters_round(struct text *text)
{
	add_several(text, "filter 16/4|filter a / b @ x|start 0x10@/a|stop f #3|tracestop g @ "
			  "../y|filter * @ '/a b'|stop 1/2");
	return check_filters(text_string(text));
}

static void run_rounds(void **state)
{
	bool (*round)(struct text *) = *state;
	size_t accepted = 0;

	seed = 1;
	for (int i = 0; i < ROUNDS; i++) {
		AUTO_TEXT struct text text = { 0 };

		accepted += round(&text);
	}
	assert_true(accepted > ROUNDS / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		{ .name = "events_read_back",
		  .test_func = run_rounds,
		  .initial_state = event_round },
		{ .name = "lists_read_back", .test_func = run_rounds, .initial_state = list_round },
		{ .name = "targets_read_back",
		  .test_func = run_rounds,
		  .initial_state = target_round },
		{ .name = "registers_read_back",
		  .test_func = run_rounds,
		  .initial_state = registers_round },
		{ .name = "filters_read_back",
		  .test_func = run_rounds,
		  .initial_state = filters_round },
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
