#include "symbols/elf_file.h"

#include <string.h>

void build_id_from_notes(struct build_id *id, const void *notes, size_t size)
{
	const unsigned char *bytes = notes;
	Elf64_Nhdr note;

	for (uint64_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, bytes + at, sizeof(note));
		const uint64_t name = at + sizeof(note);
		const uint64_t value = name + ((uint64_t)note.n_namesz + 3) / 4 * 4;

		at = value + ((uint64_t)note.n_descsz + 3) / 4 * 4;
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(bytes + name, "GNU", 4) && note.n_descsz <= BUILD_ID_MAX) {
			id->size = (uint8_t)note.n_descsz;
			memcpy(id->bytes, bytes + value, id->size);
			return;
		}
	}
}

const struct segment *first_code_segment(const struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++)
		if (segments->items[i].is_code)
			return &segments->items[i];
	return NULL;
}

const struct segment *segment_of_code(const struct segments *segments, uint64_t file_offset)
{
	for (size_t i = 0; i < segments->count; i++) {
		const struct segment *segment = &segments->items[i];

		if (segment->is_code && file_offset - segment->offset < segment->file_size)
			return segment;
	}
	return NULL;
}

const struct segment *segment_of_address(const struct segments *segments, uint64_t address)
{
	for (size_t i = 0; i < segments->count; i++)
		if (address - segments->items[i].address < segments->items[i].memory_size)
			return &segments->items[i];
	return NULL;
}
