#include "data/column.h"

#include "base/memory.h"
#include "spec/registers.h"

static const struct {
	const char *name;
	bool is_integer;
} kinds[COLUMN_KINDS] = {
	[COLUMN_TIME] = { "time", false },  [COLUMN_EVENT] = { "event", false },
	[COLUMN_CPU] = { "cpu", true },	    [COLUMN_PID] = { "pid", true },
	[COLUMN_TID] = { "tid", true },	    [COLUMN_COMM] = { "comm", false },
	[COLUMN_IP] = { "ip", true },	    [COLUMN_SYM] = { "sym", false },
	[COLUMN_DSO] = { "dso", false },    [COLUMN_PERIOD] = { "period", true },
	[COLUMN_ADDR] = { "addr", true },   [COLUMN_STACK] = { "stack", false },
	[COLUMN_COUNT] = { "count", true }, [COLUMN_DURATION] = { "duration", true },
	[COLUMN_ARGS] = { "args", true },   [COLUMN_REGS] = { "regs", true },
	[COLUMN_ON] = { "on", true },	    [COLUMN_OFF] = { "off", true },
};

const char *column_kind_name(enum column_kind kind)
{
	return kinds[kind].name;
}

bool column_kind_is_integer(enum column_kind kind)
{
	return kinds[kind].is_integer;
}

static struct column *add_column(struct columns *columns, enum column_kind kind, const char *name)
{
	struct column *column = ARRAY_PUSH(columns->items, columns->count);

	if (column)
		*column = (struct column){ kind, name, .is_integer = kinds[kind].is_integer };
	return column;
}

static bool add_kinds(struct columns *columns, enum column_kind first, enum column_kind last)
{
	for (enum column_kind kind = first; kind <= last; kind++)
		if (!add_column(columns, kind, kinds[kind].name))
			return false;
	return true;
}

static void describe_field(struct column *column, const struct trace_field *field)
{
	column->is_integer &= field->shape == SHAPE_INTEGER;
	column->is_hidden = field->is_hidden;
}

static bool add_arguments(struct columns *columns, const struct trace_format *format)
{
	for (size_t i = 0; format && i < format->field_count; i++) {
		struct column *column = add_column(columns, COLUMN_ARGS, format->fields[i].name);

		if (!column)
			return false;
		column->field = &format->fields[i];
		describe_field(column, column->field);
	}
	return true;
}

static bool add_registers(struct columns *columns, uint64_t mask)
{
	for (unsigned int bit = 0; bit < 64; bit++) {
		const char *name =
			mask >> bit & 1 ? register_name(registers_here()->architecture, bit) : NULL;
		struct column *column = name ? add_column(columns, COLUMN_REGS, name) : NULL;

		if (column)
			column->register_bit = bit;
		else if (name)
			return false;
	}
	return true;
}

static bool makes_trace(const struct layout *layout)
{
	const struct event_spec *spec = layout->spec;

	return spec && spec->encoding_count && spec->encodings[0].pmu &&
	       spec->encodings[0].pmu->kind == PMU_TRACE;
}

bool columns_init_samples(struct columns *columns, const struct layout *layout)
{
	const uint64_t type = layout->attr.perf.sample_type;

	*columns = (struct columns){ 0 };
	if (makes_trace(layout))
		return true;
	return add_kinds(columns, COLUMN_TIME, COLUMN_PERIOD) &&
	       (!(type & PERF_SAMPLE_ADDR) || add_kinds(columns, COLUMN_ADDR, COLUMN_ADDR)) &&
	       (!(type & PERF_SAMPLE_CALLCHAIN) ||
		add_kinds(columns, COLUMN_STACK, COLUMN_STACK)) &&
	       (!(type & PERF_SAMPLE_RAW) || add_arguments(columns, layout->format)) &&
	       add_registers(columns, layout->shown_registers);
}

/* Triggers that have a field of the same name share its column. */
static struct column *trigger_column(struct columns *columns, enum column_kind kind,
				     const char *name, size_t trigger_count)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i].kind == kind && strcmp(columns->items[i].name, name) == 0)
			return &columns->items[i];
	struct column *column = add_column(columns, kind, name);

	if (column)
		column->field_by_trigger = calloc(trigger_count, sizeof(*column->field_by_trigger));
	return column && column->field_by_trigger ? column : NULL;
}

static bool add_trigger(struct columns *columns, const struct schema *schema, size_t index)
{
	const struct trace_format *format = schema->triggers[index].format;
	const enum column_kind kind = schema->triggers[index].turns_on ? COLUMN_ON : COLUMN_OFF;

	for (size_t i = 0; format && i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];
		struct column *column =
			trigger_column(columns, kind, field->name, schema->trigger_count);

		if (!column)
			return false;
		column->field_by_trigger[index] = field;
		describe_field(column, field);
	}
	return true;
}

bool columns_init_windows(struct columns *columns, const struct schema *schema)
{
	*columns = (struct columns){ 0 };
	if (!schema->has_windows)
		return true;
	bool ok = add_kinds(columns, COLUMN_TIME, COLUMN_COMM) &&
		  add_kinds(columns, COLUMN_COUNT, COLUMN_DURATION);

	for (size_t i = 0; ok && i < schema->trigger_count; i++)
		ok = add_trigger(columns, schema, i);
	return ok;
}

void columns_deinit(struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		free(columns->items[i].field_by_trigger);
	free(columns->items);
	*columns = (struct columns){ 0 };
}
