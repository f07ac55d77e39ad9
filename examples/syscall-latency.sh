#!/bin/sh
# syscall-latency.sh SYSCALL COMMAND...: a histogram of the nanoseconds that a command's calls take.
# Like: bpftrace -e 'tracepoint:syscalls:sys_enter_SYSCALL { @start[tid] = nsecs; }
#   tracepoint:syscalls:sys_exit_SYSCALL /@start[tid]/ { @ = hist(nsecs - @start[tid]); delete(@start[tid]); }'
set -eu
E=${PMU:-/pmu}/software/latency-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo "syscalls:sys_enter_$1" >"$E/toggle_on"
echo "syscalls:sys_exit_$1" >"$E/toggle_off"
echo duration_time >"$E/config"
shift

"$E/run" "$@"
cat "$E/histogram"
