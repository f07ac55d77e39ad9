/*
 * Two numbered PMUs that behave as uncore ones do: they count for the whole machine, on one CPU,
 * and cannot sample. Writing N to a PMU's `traffic` file adds N times its event code to each event
 * that is counting there.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

struct box {
	const char *name;
	struct pmu pmu;
	atomic64_t traffic;
};

static struct box boxes[] = { { .name = "uncore_fake_0" }, { .name = "uncore_fake_1" } };

static struct box *box_of(struct pmu *pmu)
{
	return container_of(pmu, struct box, pmu);
}

static ssize_t traffic_store(struct device *device, struct device_attribute *attribute,
			     const char *text, size_t size)
{
	u64 amount;
	const int error = kstrtou64(text, 0, &amount);

	if (error)
		return error;
	atomic64_add(amount, &box_of(dev_get_drvdata(device))->traffic);
	return size;
}

static DEVICE_ATTR_WO(traffic);
static DEVICE_STRING_ATTR_RO(cpumask, 0444, "0");
PMU_FORMAT_ATTR(event, "config:0-7");
PMU_EVENT_ATTR_STRING(reads, reads, "event=0x01");
PMU_EVENT_ATTR_STRING(writes, writes, "event=0x02");
PMU_EVENT_ATTR_STRING(writes.scale, writes_scale, "0.5");
PMU_EVENT_ATTR_STRING(writes.unit, writes_unit, "MiB");

static struct attribute *top_files[] = { &dev_attr_traffic.attr, &dev_attr_cpumask.attr.attr,
					 NULL };
static struct attribute *format_files[] = { &format_attr_event.attr, NULL };
static struct attribute *event_files[] = { &reads.attr.attr, &writes.attr.attr,
					   &writes_scale.attr.attr, &writes_unit.attr.attr, NULL };
static const struct attribute_group *directories[] = {
	&(const struct attribute_group){ .attrs = top_files },
	&(const struct attribute_group){ .name = "format", .attrs = format_files },
	&(const struct attribute_group){ .name = "events", .attrs = event_files },
	NULL,
};

static int event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || is_sampling_event(event))
		return -EINVAL;
	/* As real drivers do; opening on every CPU therefore counts everything several times. */
	event->cpu = 0;
	return 0;
}

static void event_read(struct perf_event *event)
{
	const s64 traffic = atomic64_read(&box_of(event->pmu)->traffic);
	const s64 before = local64_xchg(&event->hw.prev_count, traffic);

	if (!(event->hw.state & PERF_HES_STOPPED))
		local64_add((traffic - before) * event->attr.config, &event->count);
}

static void event_start(struct perf_event *event, int flags)
{
	event_read(event);
	event->hw.state = 0;
}

static void event_stop(struct perf_event *event, int flags)
{
	event_read(event);
	event->hw.state = PERF_HES_STOPPED;
}

static int event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
	if (flags & PERF_EF_START)
		event_start(event, flags);
	return 0;
}

static int register_box(struct box *box)
{
	box->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_invalid_context,
		.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
		.attr_groups = directories,
		.event_init = event_init,
		.add = event_add,
		.del = event_stop,
		.start = event_start,
		.stop = event_stop,
		.read = event_read,
	};
	return perf_pmu_register(&box->pmu, box->name, -1);
}

static void unregister_boxes(size_t count)
{
	while (count--)
		perf_pmu_unregister(&boxes[count].pmu);
}

static int __init fake_uncore_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(boxes); i++) {
		const int error = register_box(&boxes[i]);

		if (error) {
			unregister_boxes(i);
			return error;
		}
	}
	return 0;
}

static void __exit fake_uncore_exit(void)
{
	unregister_boxes(ARRAY_SIZE(boxes));
}

module_init(fake_uncore_init);
module_exit(fake_uncore_exit);
MODULE_DESCRIPTION("A pair of uncore PMUs with known counts");
/* The kernel lends the functions used here only to modules that say this. */
MODULE_LICENSE("GPL");
