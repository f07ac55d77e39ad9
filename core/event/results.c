/* The way into every result. */
#include "event/results.h"

bool answer_find_member(struct answer *answer, const char *name)
{
	answer->member = event_is_set(answer->event) ? ALL_MEMBERS : 0;
	if (name)
		answer->member = answer->run ? plan_find_member(answer->run->plan, name) : -1;
	return !name || answer->member >= 0 ||
	       fail(answer->error, ENOENT, "the set no longer has a member %.200s", name);
}

bool result_render(const struct query *query, result_renderer *render, struct text *out,
		   struct error *error)
{
	struct answer answer = { query->event, event_run(query->event), 0, query->as_json, out,
				 error };

	if (answer.run)
		run_refresh(answer.run);
	const bool rendered = answer_find_member(&answer, query->member) && render(&answer) &&
			      (!out->failed || fail_memory(error));

	run_put(answer.run);
	return rendered;
}
