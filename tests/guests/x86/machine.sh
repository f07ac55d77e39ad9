#!/bin/sh
# The machine is what the other tests take it for.
. tests/guests/tap.sh
cpu=/sys/devices/system/cpu

matches 'Linux 6.1' "$(uname -r)" '^6\.1\.'
succeeds 'kprobes' test -e /sys/kernel/tracing/kprobe_events
matches "the host's perf counts" "$(perf stat -x, -e page-faults true 2>&1)" '^[1-9][0-9]*,,page-faults'
succeeds 'user namespaces' unshare --user true
put $cpu/cpu1/online 0
equals 'a CPU goes offline' "$(cat $cpu/online)" 0
put $cpu/cpu1/online 1
equals 'and returns' "$(cat $cpu/online)" 0-1
finish
