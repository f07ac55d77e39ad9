/* A library with versions, an IFUNC, and names as rustc writes them. */
#define FUNCTION(name, label)          \
	int name(void) __asm__(label); \
	int name(void)                 \
	{                              \
		return __LINE__;       \
	}

FUNCTION(late, "late")
FUNCTION(rust_legacy, "_ZN5plant4grow17h0123456789abcdefE")
FUNCTION(rust_current, "_RNvNtCs1234_5plant4root5drink")
FUNCTION(old_version, "old_version")
FUNCTION(new_version, "new_version")
FUNCTION(implementation, "__chosen_plain")

__asm__(".symver old_version, versioned@OLD");
__asm__(".symver new_version, versioned@@NEW");

__attribute__((used)) static int (*choose(void))(void)
{
	return implementation;
}

int chosen(void) __attribute__((ifunc("choose")));
