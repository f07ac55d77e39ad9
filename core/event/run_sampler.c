/* The quick look: sampling copies of counters, for as long as a reader wants them. */
#include "event/run_parts.h"

#include "base/clock.h"

static void stop_sampler(struct run *run)
{
	HOLD(&run->lock);
	if (run->parts[PART_SAMPLER]) {
		attachment_enable(run->parts[PART_SAMPLER], false);
		run_drain(run, clock_now());
		run_read(run);
	}
	run_discard_part(run, PART_SAMPLER);
	if (!run_always_records(run) && !run_has_sampled(run))
		run_discard_part(run, PART_TASKS);
	free(run->sampler_error);
	run->sampler_error = NULL;
}

static bool start_sampler(struct run *run, struct error *error)
{
	if (!run->parts[PART_TASKS] &&
	    !(run_choose_shape(run, error) && run_open_tasks(run, error)))
		return false;
	return run_open_part(run, PART_SAMPLER, error);
}

static bool choose_sampled(struct run *run, const bool *wanted)
{
	bool changed = false;

	HOLD(&run->lock);
	if ((run->phase != RUN_READY && run->phase != RUN_LIVE) || run->is_withdrawn)
		return false;
	for (size_t i = 0; i < run->plan->member_count; i++) {
		const struct source *member = &run->plan->members[i];
		const bool has_ended = run->is_paused && run->has_started && !run->sampled[i];
		const bool is_sampled = run_always_samples(run, i) ||
					(wanted[i] && !has_ended && !source_records(member) &&
					 source_can_sample(member));

		changed |= is_sampled != run->sampled[i];
		run->sampled[i] = is_sampled;
	}
	return changed;
}

void run_sample(struct run *run, const bool *wanted)
{
	struct error error;

	run_notice_exit(run);
	HOLD(&run->control);
	if (!choose_sampled(run, wanted))
		return;
	stop_sampler(run);
	const bool started = !run_has_sampled(run) || start_sampler(run, &error);

	if (!started) {
		memset(run->sampled, false, run->plan->member_count);
		stop_sampler(run);
	}
	pthread_mutex_lock(&run->lock);
	if (!started)
		run_keep_error(&run->sampler_error, &error);
	else if (run_is_counting(run))
		run_switch_part(run, run->parts[PART_SAMPLER], true);
	pthread_mutex_unlock(&run->lock);
}
