#include "fuzz.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error;
	AUTO_FREE char *text = clean_lines((const char *)data, size, &error);

	if (text && !check_list(fixture(SERVER), text) && strstr(text, "cs_etm"))
		check_list(fixture(BOARD), text);
	return 0;
}
