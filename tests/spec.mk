$(BUILD)/tests/unit/test_spec_memory: private LDFLAGS += \
	$(foreach f,malloc calloc realloc reallocarray strdup strndup,-Wl,--wrap=$(f))
