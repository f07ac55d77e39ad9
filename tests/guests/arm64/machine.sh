#!/bin/sh
# The machine is what the other tests take it for.
. tests/guests/tap.sh
pmus=/sys/bus/event_source/devices

matches 'Linux 6.12' "$(uname -r)" '^6\.12\.'
equals 'one CPU' "$(nproc)" 1
equals 'a core PMU' "$(cat $pmus/armv8_*/events/inst_retired)" event=0x0008
succeeds 'kprobes' test -e /sys/kernel/tracing/kprobe_events

succeeds 'the uncore module loads' insmod /modules/fake_uncore.ko
equals 'its PMUs appear' "$(cat $pmus/uncore_fake_[01]/events/reads | xargs)" 'event=0x01 event=0x01'
succeeds 'it unloads' rmmod fake_uncore
fails 'its PMUs go' 'No such file' ls $pmus/uncore_fake_0
finish
