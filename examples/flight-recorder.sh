#!/bin/sh
# flight-recorder.sh TRIGGER COMMAND...: a command's last system calls before something happened.
# For example: flight-recorder.sh 'syscalls:sys_exit_openat if ret == -13' ./server
# Like: perf record --overwrite --switch-output-event TRIGGER -e raw_syscalls:sys_enter COMMAND...
set -eu
E=${PMU:-/pmu}/tracepoint/flight-recorder-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo 16K >"$E/buffer"
echo "$1" >"$E/toggle_off"
echo raw_syscalls:sys_enter,period=1 >"$E/config"
shift

"$E/run" "$@" || true
grep -qx 'triggered:	1' "$E/status" || echo '# the trigger never fired'
cat "$E/snapshot"
