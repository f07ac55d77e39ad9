#include "show/catalog_show.h"

#include "spec/pmu.h"
#include "spec/registers.h"

static const char *const kind_names[] = {
	[PMU_SOFTWARE] = "software",	 [PMU_TRACEPOINT] = "tracepoint",
	[PMU_BREAKPOINT] = "breakpoint", [PMU_UPROBE] = "uprobe",
	[PMU_KPROBE] = "kprobe",	 [PMU_CORE] = "core",
	[PMU_UNCORE] = "uncore",	 [PMU_TRACE] = "trace",
	[PMU_OTHER] = "other",
};

/* Emits `value` and empties it. */
static void emit_text(struct emitter *emitter, const char *key, struct text *value)
{
	emit_string(emitter, key, text_string(value));
	emitter->out->failed |= value->failed;
	text_deinit(value);
}

static void emit_names(struct emitter *emitter, const char *key, struct names names)
{
	struct text list = { 0 };

	for (size_t i = 0; i < names.count; i++)
		text_printf(&list, "%s%s", i ? "," : "", names_at(names, i));
	emit_text(emitter, key, &list);
}

static void emit_members(struct emitter *emitter, const struct pmu_directory *directory)
{
	struct text names = { 0 }, types = { 0 };

	for (size_t i = 0; i < directory->pmu_count; i++) {
		text_printf(&names, "%s%s", i ? "," : "", directory->pmus[i]->name);
		text_printf(&types, "%s%u", i ? "," : "", directory->pmus[i]->type);
	}
	emit_text(emitter, "pmus", &names);
	emit_text(emitter, "types", &types);
}

static void emit_cpus(struct emitter *emitter, const struct pmu_directory *directory)
{
	struct cpus cpus = { 0 };
	struct text list = { 0 };
	bool is_limited = true;

	for (size_t i = 0; i < directory->pmu_count; i++) {
		cpus_unite(&cpus, &directory->pmus[i]->cpus);
		is_limited &= directory->pmus[i]->has_cpus;
	}
	if (is_limited || cpus_of_machine(&cpus, "online"))
		cpus_show(&cpus, &list);
	else
		list.failed = true;
	emit_text(emitter, "cpus", &list);
}

static void emit_summary(struct emitter *emitter, const struct pmu_directory *directory)
{
	const struct pmu *first = directory->pmus[0];

	emit_string(emitter, "pmu", directory->name);
	if (directory->pmu_count == 1)
		emit_u64(emitter, "type", first->type);
	emit_string(emitter, "kind", kind_names[first->kind]);
	emit_cpus(emitter, directory);
	if (strcmp(directory->name, first->name) != 0)
		emit_members(emitter, directory);
}

void catalog_show_pmus(struct emitter *emitter, const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->directory_count; i++) {
		emit_begin(emitter);
		emit_summary(emitter, &catalog->directories[i]);
		emit_end(emitter);
	}
}

static bool all_have_cap(const struct pmu_directory *directory, const struct pmu_value *cap)
{
	for (size_t i = 1; i < directory->pmu_count; i++) {
		const struct pmu_value *other =
			names_find(PMU_VALUES(directory->pmus[i]->caps), cap->name);

		if (!other || strcmp(other->value, cap->value) != 0)
			return false;
	}
	return true;
}

static void emit_caps(struct emitter *emitter, const struct pmu_directory *directory)
{
	const struct pmu_values *caps = &directory->pmus[0]->caps;

	emit_group_begin(emitter, "caps");
	for (size_t i = 0; i < caps->count; i++)
		if (all_have_cap(directory, &caps->items[i]))
			emit_string(emitter, caps->items[i].name, caps->items[i].value);
	emit_group_end(emitter);
}

/* Of several PMUs: the fields that all have, each with every layout that differs from the first. */
static void emit_field(struct emitter *emitter, const struct pmu_directory *directory,
		       const struct pmu_field *field)
{
	AUTO_TEXT struct text layout = { 0 };

	field_show(field, &layout);
	for (size_t i = 1; i < directory->pmu_count; i++) {
		const struct pmu_field *other = pmu_field(directory->pmus[i], field->name);

		if (!other)
			return;
		if (other->word != field->word || other->mask != field->mask) {
			text_printf(&layout, " %s=", directory->pmus[i]->name);
			field_show(other, &layout);
		}
	}
	emit_text(emitter, field->name, &layout);
}

static void emit_fields(struct emitter *emitter, const struct pmu_directory *directory)
{
	const struct pmu *first = directory->pmus[0];
	/* Probes are defined through tracefs, where these fields mean nothing. */
	const bool is_probe = first->kind == PMU_UPROBE || first->kind == PMU_KPROBE;

	emit_group_begin(emitter, "format");
	for (size_t i = 0; !is_probe && i < first->field_count; i++)
		emit_field(emitter, directory, &first->fields[i]);
	emit_group_end(emitter);
}

static void emit_registers(struct emitter *emitter, const struct pmu *pmu)
{
	const struct register_set *set = registers_here();
	struct text names = { 0 };

	if (pmu->kind != PMU_UNCORE && pmu->kind != PMU_TRACE)
		registers_show(set, set->general | (pmu->kind == PMU_CORE ? set->pmu_only : 0),
			       &names);
	emit_text(emitter, "registers", &names);
}

void catalog_show_info(struct emitter *emitter, const struct pmu_directory *directory)
{
	const struct pmu *first = directory->pmus[0];

	emit_begin(emitter);
	emit_summary(emitter, directory);
	emit_caps(emitter, directory);
	emit_fields(emitter, directory);
	if (pmu_is_coresight(first)) {
		emit_names(emitter, "sinks", PMU_VALUES(first->sinks));
		emit_names(emitter, "configurations", PMU_ALIASES(first));
	}
	emit_u64(emitter, "filter_slots", first->address_filter_slots);
	emit_registers(emitter, first);
	emit_end(emitter);
}
