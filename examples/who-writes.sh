#!/bin/sh
# who-writes.sh PID VARIABLE COMMAND...: the code that writes a process's variable while a command runs.
# Like: perf record -e mem:0xADDRESS:w -p PID COMMAND...; perf report, with the address found by hand.
set -eu
E=${PMU:-/pmu}/breakpoint/who-writes-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo "pid $1" >"$E/target"
echo "mem:/proc/$1/exe:$2:w,period=1" >"$E/config"
echo comm sym >"$E/group_by"
shift 2

"$@"
cat "$E/top"
