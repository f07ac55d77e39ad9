#include "show/line.h"

#include "show/column_show.h"

#include <stdlib.h>

struct line_writer {
	const struct view *view;
	bool names_member;
	const struct choice *choice; /* of the line being written */
	struct reading reading;
};

struct line_writer *line_writer_create(const struct view *view, bool names_member)
{
	struct line_writer *writer = calloc(1, sizeof(*writer));

	if (writer)
		*writer =
			(struct line_writer){ view, names_member, .reading.schema = &view->schema };
	return writer;
}

void line_writer_destroy(struct line_writer *writer)
{
	if (writer)
		reading_deinit(&writer->reading);
	free(writer);
}

static bool get_value(void *context, size_t index, struct value *value)
{
	struct line_writer *writer = context;

	return reading_value(&writer->reading, writer->choice->columns[index], value);
}

void line_show(struct line_writer *writer, struct emitter *emitter, const struct entry *entry,
	       struct tasks *tasks)
{
	const struct choice *choice = &view_source(writer->view, entry)->chosen[SETTING_FIELDS];
	size_t shown = 0;

	if (!choice->count)
		return;
	writer->choice = choice;
	reading_start(&writer->reading, entry, tasks);
	emit_begin(emitter);
	if (writer->names_member && !choice_has(choice, COLUMN_EVENT)) {
		shown = choice->columns[0]->kind == COLUMN_TIME;
		choice_show(emitter, choice, 0, shown, get_value, writer);
		emit_string(emitter, "event", writer->view->schema.members[entry->member].name);
	}
	choice_show(emitter, choice, shown, choice->count, get_value, writer);
	if (entry->kind == ENTRY_WINDOW && ((const struct window_entry *)entry)->off == NO_TRIGGER)
		emit_u64(emitter, "unclosed", 1);
	emit_end(emitter);
	if (writer->reading.scratch.failed) {
		emitter->out->failed = true;
		text_deinit(&writer->reading.scratch);
	}
}
