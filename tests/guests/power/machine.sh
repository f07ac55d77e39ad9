#!/bin/sh
# The machine is what the other tests take it for.
. tests/guests/tap.sh
cpu=/sys/bus/event_source/devices/cpu

matches 'Linux 6.12' "$(uname -r)" '^6\.12\.'
equals "this CPU's own PMU driver" "$(tr '[:upper:]' '[:lower:]' <$cpu/caps/pmu_name)" "$GUEST"
equals 'its events' "$(cat $cpu/format/pmcxsel)" config:0-7
succeeds 'the register module loads' insmod /modules/seed_registers.ko
succeeds 'it unloads' rmmod seed_registers
finish
