SOAK_MINUTES ?= 20

.PHONY: soak
soak: all $(BUILD)/tests/workloads/churn
	BUILD=$(BUILD) tests/soak $(SOAK_MINUTES)
