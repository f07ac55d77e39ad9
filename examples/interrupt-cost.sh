#!/bin/sh
# interrupt-cost.sh COMMAND...: the nanoseconds that each interrupt takes, while a command runs.
# Like: hardirqs and softirqs of the BCC tools.
set -eu
E=${PMU:-/pmu}/software/interrupts-$$

# A hard interrupt can land inside a soft one, so each kind has an event of its own.
watch() {
	mkdir "$E-$1"
	echo "pid $$" >"$E-$1/lifetime"
	echo "irq:$1_entry" >"$E-$1/toggle_on"
	echo "irq:$1_exit" >"$E-$1/toggle_off"
	echo duration_time >"$E-$1/config"
	echo "$2" >"$E-$1/group_by"
}

watch irq_handler on.name
watch softirq on.vec
"$@"
cat "$E-irq_handler/top" "$E-softirq/top"
