/*
 * A tracer that can be paused, under the name of Arm's statistical profiler. Its trace is whatever
 * is written to its `mark` file while it is tracing the writer. A mark that starts with '!' is
 * also reported as a collision.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

struct buffer {
	void **pages;
	size_t size;
};

static DEFINE_PER_CPU(struct perf_event *, tracing);

static ssize_t mark_store(struct device *device, struct device_attribute *attribute,
			  const char *text, size_t length)
{
	struct perf_output_handle handle;

	guard(irqsave)();
	struct perf_event *event = this_cpu_read(tracing);
	struct buffer *buffer = event ? perf_aux_output_begin(&handle, event) : NULL;

	if (!buffer)
		return length;
	const size_t size = min(length, handle.size);

	for (size_t i = 0; i < size; i++) {
		const size_t offset = (handle.head + i) % buffer->size;
		char *page = buffer->pages[offset / PAGE_SIZE];

		page[offset % PAGE_SIZE] = text[i];
	}
	perf_aux_output_flag(&handle, (size < length ? PERF_AUX_FLAG_TRUNCATED : 0) |
					      (*text == '!' ? PERF_AUX_FLAG_COLLISION : 0));
	perf_aux_output_end(&handle, size);
	return length;
}

static DEVICE_ATTR_WO(mark);
PMU_FORMAT_ATTR(jitter, "config:16");

static struct attribute *top_files[] = { &dev_attr_mark.attr, NULL };
static struct attribute *format_files[] = { &format_attr_jitter.attr, NULL };
static const struct attribute_group *directories[] = {
	&(const struct attribute_group){ .attrs = top_files },
	&(const struct attribute_group){ .name = "format", .attrs = format_files },
	NULL,
};

static int event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static void event_start(struct perf_event *event, int flags)
{
	if (!(flags & PERF_EF_RESUME))
		event->hw.state = 0;
	if (!event->hw.state && !event->hw.aux_paused)
		this_cpu_write(tracing, event);
}

static void event_stop(struct perf_event *event, int flags)
{
	if (!(flags & PERF_EF_PAUSE))
		event->hw.state = PERF_HES_STOPPED;
	this_cpu_write(tracing, NULL);
}

static int event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
	if (flags & PERF_EF_START)
		event_start(event, flags);
	return 0;
}

static void event_read(struct perf_event *event)
{
}

static void *buffer_create(struct perf_event *event, void **pages, int page_count, bool overwrites)
{
	const struct buffer buffer = { pages, page_count * PAGE_SIZE };

	return overwrites ? NULL : kmemdup(&buffer, sizeof(buffer), GFP_KERNEL);
}

static void buffer_destroy(void *buffer)
{
	kfree(buffer);
}

static struct pmu tracer = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE | PERF_PMU_CAP_AUX_PAUSE,
	.attr_groups = directories,
	.event_init = event_init,
	.add = event_add,
	.del = event_stop,
	.start = event_start,
	.stop = event_stop,
	.read = event_read,
	.setup_aux = buffer_create,
	.free_aux = buffer_destroy,
};

static int __init fake_spe_init(void)
{
	return perf_pmu_register(&tracer, "arm_spe_0", -1);
}

static void __exit fake_spe_exit(void)
{
	perf_pmu_unregister(&tracer);
}

module_init(fake_spe_init);
module_exit(fake_spe_exit);
MODULE_DESCRIPTION("A tracer that can be paused, and whose trace is known");
/* The kernel lends the functions used here only to modules that say this. */
MODULE_LICENSE("GPL");
