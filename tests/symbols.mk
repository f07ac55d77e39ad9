# One program, linked in each of the ways that the symbol tests tell apart.
SUBJECTS := $(BUILD)/tests/symbols
OBJCOPY ?= objcopy

subject_flags_pie := -fPIE -pie
subject_flags_fixed := -fno-PIE -no-pie
subject_flags_lld := -fPIE -pie -fuse-ld=lld
subject_flags_guarded := $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-fcf-protection -z ibtplt)
subject_flags_renamed := -Dleaf=twig
subject_flags_frameless := -fomit-frame-pointer
subject_flags_undescribed := -fno-asynchronous-unwind-tables -fno-unwind-tables
subject_flags_anonymous := -Wl,--build-id=none
LINKED_SUBJECTS := $(addprefix $(SUBJECTS)/,pie fixed lld guarded renamed undescribed frameless anonymous)
SYMBOL_SUBJECTS := $(LINKED_SUBJECTS) $(addprefix $(SUBJECTS)/,pie.stripped anonymous.stripped \
	overloads.so late.so arm64.so power.so)

$(LINKED_SUBJECTS): tests/symbols/subject.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -std=gnu17 $(WARNINGS) -O1 -g -fno-omit-frame-pointer -pthread \
		-Wl,--build-id $(subject_flags_$(@F)) -o $@ $<

$(SUBJECTS)/%.stripped: $(SUBJECTS)/%
	$(OBJCOPY) --only-keep-debug $< $<.debug
	$(OBJCOPY) --strip-all --add-gnu-debuglink=$<.debug $< $@

$(SUBJECTS)/late.so: tests/symbols/late.c tests/symbols/late.map
	@mkdir -p $(@D)
	$(CC) -O1 -shared -fPIC -Wl,--version-script=$(word 2,$^) -o $@ $<

$(SUBJECTS)/overloads.so: tests/symbols/overloads.cc
	@mkdir -p $(@D)
	$(CXX) -shared -fPIC -o $@ $<

$(SUBJECTS)/arm64.so: SUBJECT_TARGET := aarch64-linux-gnu
$(SUBJECTS)/power.so: SUBJECT_TARGET := powerpc64le-linux-gnu
$(SUBJECTS)/%.so: tests/symbols/%.s
	@mkdir -p $(@D)
	clang --target=$(SUBJECT_TARGET) -shared -nostdlib -fuse-ld=lld -o $@ $<

$(addprefix $(BUILD)/tests/unit/test_,symbols symbol_faults symbol_lookup stacks perf_data perf_data_trace): \
	| $(SYMBOL_SUBJECTS)
