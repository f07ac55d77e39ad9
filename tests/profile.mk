# The daemon reads formats itself; this test checks it against the library.
ifeq ($(call has_package,libtraceevent),y)
$(BUILD)/tests/unit/test_trace_format: private ALL_CPPFLAGS += -DHAVE_LIBTRACEEVENT \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtraceevent))
$(BUILD)/tests/unit/test_trace_format: private LIBS += $(shell $(PKG_CONFIG) --libs libtraceevent)
endif

test-programs: $(BUILD)/tests/workloads/shares_frameless
$(BUILD)/tests/workloads/shares_frameless: tests/workloads/shares.c
	@mkdir -p $(@D)
	$(CC) -O0 -fomit-frame-pointer -o $@ $<
