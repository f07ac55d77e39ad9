PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
# mount(8) looks for its helpers here, whatever the prefix.
HELPERDIR ?= /sbin

.PHONY: install uninstall demo FORCE

install: $(BUILD)/pmufs
	install -D -m 755 $(BUILD)/pmufs "$(DESTDIR)$(BINDIR)/pmufs"
	sed 's|^daemon=.*|daemon="$(BINDIR)/pmufs"|' tools/mount.pmufs | \
		install -D -m 755 /dev/stdin "$(DESTDIR)$(HELPERDIR)/mount.pmufs"
	ln -sf mount.pmufs "$(DESTDIR)$(HELPERDIR)/mount.fuse.pmufs"

uninstall:
	$(RM) "$(DESTDIR)$(BINDIR)/pmufs" "$(DESTDIR)$(HELPERDIR)/mount.pmufs" \
		"$(DESTDIR)$(HELPERDIR)/mount.fuse.pmufs"

# A fresh make, here and in `check`, finds the libraries that were just installed.
demo:
	tools/dependencies build
	$(MAKE) -j$(shell nproc) all
	tools/demo $(BUILD)/pmufs

# Installing a library, or a change of WITHOUT or STATIC, makes every object stale.
$(CORE_OBJECTS) $(FS_OBJECTS): $(BUILD)/features
$(BUILD)/features: FORCE
	@mkdir -p $(@D)
	@echo '$(FEATURES) $(STATIC)' | cmp -s - $@ || echo '$(FEATURES) $(STATIC)' >$@
