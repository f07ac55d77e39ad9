#!/bin/sh
# The machine is what the other tests take it for.
. tests/guests/tap.sh
etm=/sys/bus/event_source/devices/cs_etm

equals 'two CPUs' "$(nproc)" 2
equals 'a tracer on each' "$(cat $etm/cpu[01]/trcidr/trcidr2 | xargs)" '0x488 0x488'
equals 'three sinks' "$(cd $etm/sinks && echo *)" '20010000.etf 20070000.etr 20090000.etb'
equals 'address filters' "$(cat $etm/nr_addr_filters)" 8
matches "the kernel's own configuration" "$(cat $etm/events/autofdo)" '^configid=0x'
succeeds 'and its presets' test -d /sys/kernel/config/cs-syscfg/configurations/autofdo/preset9
finish
