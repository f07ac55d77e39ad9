#include "symbols/locator.h"

#include "symbols/module.h"

enum {
	PLACE_BITS = 12
};

static const uint64_t kernel_space = UINT64_MAX;
static const char unknown_path[] = "[unknown]", kernel_path[] = "[kernel.kallsyms]";

struct remembered_place {
	uint64_t space;
	struct place place;
};

void locator_deinit(struct locator *locator)
{
	free(locator->places);
}

static bool recall(const struct locator *locator, uint64_t space, uint64_t address,
		   struct place *place)
{
	if (!locator->places)
		return false;
	const struct remembered_place *slot =
		&locator->places[space_hash(space, address, PLACE_BITS)];

	if (slot->space != space || slot->place.address != address)
		return false;
	*place = slot->place;
	return true;
}

static void remember(struct locator *locator, uint64_t space, const struct place *place)
{
	if (!locator->places)
		locator->places = calloc(1 << PLACE_BITS, sizeof(*locator->places));
	if (locator->places)
		locator->places[space_hash(space, place->address, PLACE_BITS)] =
			(struct remembered_place){ space, *place };
}

void locate_nowhere(uint64_t address, struct place *place)
{
	*place = (struct place){ address, unknown_path, unknown_path, .offset = address };
}

void locate_kernel(struct locator *locator, uint64_t address, uint64_t time, struct place *place)
{
	if (recall(locator, kernel_space, address, place))
		return;
	const struct kernel_name name =
		kernel_name(modules_kernel(locator->modules), address, time);
	const char *path = name.module ? name.module : kernel_path;

	*place = (struct place){ address, path, path, name.symbol, address - name.start, true };
	if (name.is_lasting)
		remember(locator, kernel_space, place);
}

/* A child inherits its parent's anonymous code, but writes a map of its own. */
static void name_generated_code(struct locator *locator, const struct task *process,
				struct module *module, uint64_t time, struct place *place)
{
	struct module *map = module->key.kind == MODULE_JIT && module->key.pid == process->pid
				     ? module
				     : modules_jit(locator->modules, process->pid);
	uint64_t start = 0;

	if (!map)
		return;
	const char *name = module_jit_name(map, place->address, process->born, time, &start);

	if (name || module->key.kind == MODULE_JIT)
		*place = (struct place){ place->address, map->key.path, map->file, name,
					 .offset = place->address - start };
}

static void name_linked_code(struct image *image, struct place *place)
{
	uint64_t linked, start;

	if (!image_linked_address(image, place->offset, &linked))
		return;
	place->symbol = symbol_table_name(&image->symbols, linked, &start);
	if (place->symbol)
		place->offset = linked - start;
}

void locate_user(struct locator *locator, const struct task *process, uint64_t address,
		 uint64_t time, struct place *place)
{
	const struct space *space = process ? process->space : NULL;

	if (space && recall(locator, space->id, address, place))
		return;
	const struct mapping *mapping = space ? space_find(space, address) : NULL;

	if (!mapping || !mapping->module) {
		locate_nowhere(address, place);
		return;
	}
	struct module *module = mapping->module;
	struct image *image = module_image(module, mapping->time);

	*place = (struct place){ address, module->key.path, module->file,
				 .offset = address - mapping->start + mapping->file_offset };
	if (image) {
		name_linked_code(image, place);
	} else if (module_may_be_generated(module)) {
		name_generated_code(locator, process, module, time, place);
		return;
	}
	remember(locator, space->id, place);
}
