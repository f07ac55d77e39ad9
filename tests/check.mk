JOBS ?= $(shell nproc)

.PHONY: check
check:
	tools/dependencies build test
	$(MAKE) -j$(JOBS) all test-programs
	@BUILD=$(BUILD) tests/run $(TESTS)
