#!/bin/sh
# The core PMU. QEMU counts a cycle for each instruction, exactly.
. tests/guests/mounted.sh

count_laps() {
	"$E/run" "$W/laps" "$@"
	cat "$E/count"
}

count_of() {
	grep "^event=$1 " "$E/counts" | values_of count
}

# The C library's start takes a few instructions more or less with the stack's alignment.
put /proc/sys/kernel/randomize_va_space 0
matches 'cpu/ stands for the core PMU' "$(cat $PMU/pmus)" '^pmu=cpu .*kind=core .*pmus=armv8_'
for event in instructions:u cycles:u inst_retired:u cpu/event=0x8/u r8:u; do
	new_event cpu config=$event
	equals "$event is exact" $(($(count_laps 1 300000) - $(count_laps 1 100000))) 800000
done
new_event "$(cd $PMU && echo armv8_*)" config=inst_retired:u
equals "the PMU's own directory works too" $(($(count_laps 1 300000) - $(count_laps 1 100000))) 800000
new_event cpu config=cycles
between 'the whole machine counts' "$("$W/laps" 1 100000 && cat "$E/count")" 400000 4000000000
refuses 'an event that the CPU lacks is refused' config branch-misses 'No such file.*has no branch-misses'

new_event cpu target=none config=instructions:u "toggle_on=$W/laps:inside" "toggle_off=$W/laps:inside%return"
between 'a toggle counts one function' "$(count_laps 5 100000)" 1000000 1000200
equals 'in a window for each call' "$(status_of windows)" 5
equals 'all alike' "$(values_of count "$E/windows" | uniq | wc -l)" 1
equals 'and exactly' $(($(count_laps 5 300000) - $(count_laps 5 100000))) 2000000
set_up config=cycles:u
equals 'cycles too' $(($(count_laps 5 300000) - $(count_laps 5 100000))) 2000000

matches "available has the vendor's names" "$(cat $PMU/cpu/available)" '^INST_RETIRED.Instruction'
new_event cpu config=arm_ac57::INST_RETIRED:u
equals "a vendor's name is encoded" "$(status_of perf_event-attr.config)" 8
equals 'and counts' $(($(count_laps 1 300000) - $(count_laps 1 100000))) 800000
set_up config=INST_SPEC_EXEC_SIMD
equals 'also one that sysfs lacks' "$(status_of perf_event-attr.config)" $((0x74))

new_event sets config=default
"$E/run" "$W/laps" 1 100000
between 'default has cycles' "$(count_of cycles)" 400000 100000000
between 'and page faults' "$(count_of page-faults)" 1 1000
matches 'and says what it left out' "$(cat "$E/summary")" '^Left out.*branch-misses'

new_event sets 'config={cycles,instructions}:u'
"$E/run" "$W/laps" 1 100000
between 'a group counts' "$(count_of instructions)" 400000 600000
equals 'together' "$(count_of cycles)" "$(count_of instructions)"
matches 'summary has the ratio' "$(cat "$E/summary")" 'instructions +# +1\.00 instructions per cycle'

# The CPU has six counters besides the one for cycles.
twelve=$(seq 12 | sed 's|.*|instructions/name=i&/u|' | xargs | tr ' ' ,)
refuses 'a group that can never fit is refused' config "{$twelve}" 'Invalid argument.*i7 can never be on the PMU'
refuses 'also one that is just too large' config "{$(echo "$twelve" | cut -d , -f 1-7)}" 'can never be on the PMU'
between 'and the set is as it was' "$(count_of instructions)" 400000 600000

set_up "config=$twelve"
"$E/run" "$W/laps" 1 100000000
for member in i1 i12; do
	between "$member, multiplexed, is scaled" "$(cat "$E/$member/count")" 380000000 420000000
	between 'from about half' "$(status_of raw_count "$E/$member/status")" 160000000 240000000
done
matches 'status gives the share' "$(cat "$E/i1/status")" '^share:.(4|5)[0-9]\.'
matches 'and warns' "$(status_of warning)" 'scaled'
matches 'summary too' "$(cat "$E/summary")" 'i12 .*on the PMU (4|5)[0-9]\.[0-9]+% of the time'

# Bursts make the estimate rise and fall.
set_up target=all
for _ in $(seq 15); do
	"$W/laps" 1 1000000
	grep '^pmufs_events_total' $PMU/metrics
done >"$T/scrapes"
between 'metrics has the members' "$(wc -l <"$T/scrapes")" 150 180
equals 'and never goes backwards' "$(awk '$2 < last[$1] { print } { last[$1] = $2 }' "$T/scrapes")" ''

new_event sets "config=$(echo "$twelve" | cut -d , -f 1-6 | sed 's|/u|/uD|g')"
keep_event
new_event cpu config=instructions:u
"$E/run" "$W/laps" 1 100000
fails 'an event that never got a counter has no count' 'No data' cat "$E/count"
matches 'and error says so' "$(cat "$E/error")" 'never got onto the PMU'
matches 'users shows who has them' "$(cat $PMU/cpu/users)" "comm=pmufs pmu=armv8_.* event=.*${KEPT##*/}"
put /proc/sys/kernel/randomize_va_space 2
finish
