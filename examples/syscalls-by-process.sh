#!/bin/sh
# syscalls-by-process.sh COMMAND...: the machine's system calls while a command, such as sleep 5, runs.
# Like: bpftrace -e 'tracepoint:raw_syscalls:sys_enter { @[comm] = count(); }'
set -eu
E=${PMU:-/pmu}/tracepoint/by-process-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo comm >"$E/group_by"
echo raw_syscalls:sys_enter,period=1 >"$E/config"

"$@"
echo 0 >"$E/enable"
cat "$E/top"
