#!/bin/sh
# A CPU goes offline and returns: the result is right, or status says what happened.
. tests/guests/mounted.sh
online=/sys/devices/system/cpu/cpu1/online

count_lseeks() {
	new_event tracepoint "target=$1" config=syscalls:sys_enter_lseek,period=1 'filter=comm == "calls" && fd > 100'
}

count_lseeks all
taskset 2 "$W/calls" 10
equals 'no warning at first' "$(status_of warning)" ''
put $online 0
matches 'a CPU that is offline is a warning' "$(status_of warning)" 'CPU has gone offline'
equals 'what it counted is kept' "$(cat "$E/count")" 10
refuses 'it cannot be a target' target 'all cpus 1' 'online|offline'
put $online 1
matches 'and still is once it is back' "$(status_of warning)" 'CPU has gone offline'
set_up config=syscalls:sys_enter_lseek
taskset 2 "$W/calls" 10
equals 'a fresh run has it again' "$(cat "$E/count") $(status_of warning)" '10 '

put $online 0
count_lseeks all
equals 'a run can start without it' "$(status_of warning)" ''
keep_event
count_lseeks "pid $$"
put $online 1
matches 'and warns when it comes' "$(status_of warning "$KEPT/status")" 'come online'
taskset 2 "$W/calls" 10
put $online 0
taskset 1 "$W/calls" 10
put $online 1
taskset 2 "$W/calls" 10
equals "a process's event misses nothing" "$(cat "$E/count") $(status_of samples) $(status_of warning)" '30 30 '
finish
