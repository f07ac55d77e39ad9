UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))

.PHONY: test-programs
test-programs: $(UNIT_TESTS) $(WORKLOADS)

$(BUILD)/tests/unit/%: tests/unit/%.c $(BUILD)/libcore.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) -MMD -MP -o $@ $< $(BUILD)/libcore.a $(LIBS) -lcmocka

# Never sanitized or optimised: the tests count these programs' calls exactly.
$(BUILD)/tests/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h)
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -std=gnu17 -pthread $(WARNINGS) -O0 -g $(WORKLOAD_FLAGS) -o $@ $<

-include $(UNIT_TESTS:=.d)
