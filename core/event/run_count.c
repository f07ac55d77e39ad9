/* A run's figures, and when they are not measurements. */
#include "event/run.h"

#include "base/clock.h"

#include <inttypes.h>

struct attachment *run_part_of(const struct run *run, size_t member)
{
	return run->parts[recorder_gate_of(run->recorder, member) ? PART_GATED : PART_PLAIN];
}

bool run_check_has_target(const struct run *run, struct error *error)
{
	if (!run)
		return fail(error, ENODATA, "there is no event yet; write one to config");
	return run->subject ||
	       fail(error, ENODATA, "the event has no target; use run, or write one to target");
}

/* A thread has been enabled for some time as soon as it has run at all. */
static bool was_ever_enabled(const struct attachment *part)
{
	FOR_EACH_POST(post, part)
		for (size_t i = 0; i < part->cpu_count * part->wiring.unit_count; i++)
			if (post->slots[i].seen.enabled)
				return true;
	return false;
}

static bool check_began(const struct run *run, const struct attachment *part, struct error *error)
{
	if (run->phase == RUN_DONE && run->has_started && !part->posts)
		return fail(error, ENODATA, "the target exited before pmufs could attach to it");
	if (subject_cut(run->subject) == CUT_AT_START ||
	    (run->phase == RUN_DONE && run->has_started && subject_awaits_exec(run->subject) &&
	     (part->wiring.is_cpu_wide || !was_ever_enabled(part))))
		return fail(error, ENODATA,
			    "the command was never observed: it did not start, or it is "
			    "setuid, which makes the kernel drop its events");
	if (run->is_withdrawn && run->reopen_error)
		return fail(error, ENODATA,
			    "the event made room for a write that was refused, and could not "
			    "come back (%.400s); write config again",
			    run->reopen_error->text);
	return true;
}

static bool check_scheduled(const struct figures *figures, struct error *error)
{
	if (figures->is_stale)
		return fail(
			error, EAGAIN,
			"the kernel would not read the group while the target forked; try again");
	if (figures->fell_off)
		return fail(error, ENODATA,
			    "the kernel found no counter for this pinned or toggled event; see "
			    "users for who holds the PMU");
	if (figures->enabled && !figures->running)
		return fail(error, ENODATA,
			    "the event never got onto the PMU; see users for who holds it, "
			    "or use fewer events");
	return true;
}

static bool count_gated(const struct gate *gate, size_t member, struct figures *figures,
			struct error *error)
{
	const size_t position = gate_position(gate, member);

	if (!gate->has_overflowed && figures->running >= figures->enabled) {
		figures->count = figures->raw = gate_count(gate, position, clock_now());
		return true;
	}
	figures->count = figures->raw = gate->ended[position];
	if (!gate->has_overflowed)
		return fail(error, EOVERFLOW,
			    "the event was off the PMU for a while, and missed triggers; see "
			    "users for who holds it");
	return fail(error, EOVERFLOW, "%s. status has the sum of the whole windows",
		    gate_explain_overflow(gate));
}

static bool count_sleep(const struct run *run, size_t member, struct figures *figures,
			struct error *error)
{
	const struct member_record *record = &run->recorder->members[member];

	figures->count = figures->raw = record->time_asleep;
	return (!record->lost && !run->recorder->is_broken) ||
	       fail(error, EOVERFLOW,
		    "the kernel dropped %" PRIu64 " records of sleeps, so their time is "
		    "unknown; raise mmap-pages=",
		    record->lost);
}

bool run_count(const struct run *run, size_t member, struct figures *figures, struct error *error)
{
	*figures = (struct figures){ 0 };
	if (!run_check_has_target(run, error))
		return false;
	const struct source *source = &run->plan->members[member];
	const struct gate *gate = recorder_gate_of(run->recorder, member);
	const struct attachment *part = run_part_of(run, member);

	*figures = attachment_figures(part, member);
	if (source_is_trace(source))
		return fail(error, ENODATA,
			    "a trace has no count; read aux, or aux_bytes in status");
	if (!check_began(run, part, error) || !check_scheduled(figures, error))
		return false;
	if (source->spec.kind == EVENT_OFF_CPU && !count_sleep(run, member, figures, error))
		return false;
	if (gate)
		return count_gated(gate, member, figures, error);
	if (source->spec.kind == EVENT_DURATION)
		figures->count = figures->raw = run_active_time(run);
	return true;
}

static bool has_recorded(const struct run *run, int member, bool traces)
{
	for (size_t i = 0; run->recorder && i < run->plan->member_count; i++)
		if ((member == ALL_MEMBERS || member == (int)i) &&
		    run->recorder->members[i].has_recorded &&
		    source_is_trace(&run->plan->members[i]) == traces)
			return true;
	return false;
}

static bool check_samples(const struct run *run, int member, struct error *error)
{
	if (has_recorded(run, member, false))
		return true;
	if (run->sampler_error) {
		*error = *run->sampler_error;
		return false;
	}
	if (has_recorded(run, member, true))
		return fail(error, ENODATA,
			    "a trace makes no samples; read aux, or give perf.data to perf");
	if (run->plan->member_count == 1 && !source_can_sample(run->plan->members))
		return fail(error, ENODATA, "%.200s can only be counted",
			    run->plan->members->spec.name);
	return fail(error, ENODATA,
		    "this run only counted; add period= or freq= to config to record");
}

static bool check_windows(const struct run *run, int member, struct error *error)
{
	const struct gate *gate =
		member == ALL_MEMBERS ? NULL : recorder_gate_of(run->recorder, (size_t)member);

	if (member == ALL_MEMBERS ? run->plan->schema.has_windows
				  : gate && gate->rules->mode == GATE_WINDOWS)
		return true;
	return fail(error, ENODATA, "this run has no windows; write both toggle_on and toggle_off");
}

bool run_check_topic(const struct run *run, int member, enum topic topic, struct error *error)
{
	if (!run_check_has_target(run, error))
		return false;
	if (run->recorder && run->recorder->is_broken)
		return fail(
			error, ENOMEM,
			"pmufs ran out of memory and dropped records uncounted; start a fresh run");
	if (!check_began(run, run_part_of(run, member == ALL_MEMBERS ? 0 : (size_t)member), error))
		return false;
	if (topic == TOPIC_SAMPLES)
		return check_samples(run, member, error);
	if (topic == TOPIC_WINDOWS)
		return check_windows(run, member, error);
	return has_recorded(run, member, true) ||
	       fail(error, ENODATA, "this run makes no hardware trace");
}

struct lines_so_far run_lines_so_far(struct run *run)
{
	HOLD(&run->lock);
	struct lines_so_far lines = run->past_lines;

	for (size_t i = 0; run->recorder && i < run->plan->member_count; i++) {
		const struct gate *gate = recorder_gate_of(run->recorder, i);

		lines.amounts[TOPIC_SAMPLES] +=
			run->recorder->members[i].samples + run->recorder->members[i].lost;
		lines.amounts[TOPIC_WINDOWS] +=
			gate ? gate->closed + gate->unclosed + gate->lost : 0;
	}
	return lines;
}
