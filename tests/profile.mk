# The assembler embeds these, so the compiler's dependency files do not list them.
$(BUILD)/core/show/flame_graph.o: core/show/flame_graph.css core/show/flame_graph.js

$(BUILD)/tests/unit/test_profile: LIBS += \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup
