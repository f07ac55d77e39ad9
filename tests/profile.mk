# The assembler embeds these, so the compiler's dependency files do not list them.
$(BUILD)/core/show/flame_graph.o: core/show/flame_graph.css core/show/flame_graph.js
