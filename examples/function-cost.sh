#!/bin/sh
# function-cost.sh FUNCTION PROGRAM [ARGUMENT...]: what happens inside one function, and only there.
# perf cannot do this. bpftrace can for tracepoints, with a flag for each thread.
set -eu
function=$2:$1
shift
E=${PMU:-/pmu}/sets/function-cost-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo "$function" >"$E/toggle_on"
echo "$function%return" >"$E/toggle_off"
echo duration_time,task-clock,page-faults,context-switches,raw_syscalls:sys_enter >"$E/config"

"$E/run" "$@"
cat "$E/summary"
grep '^windows:' "$E/status"
