#!/bin/sh
# programs-started.sh COMMAND...: every program that starts on the machine while a command runs.
# Like: bpftrace -e 'tracepoint:sched:sched_process_exec { printf("%d %s\n", pid, str(args->filename)); }'
set -eu
E=${PMU:-/pmu}/tracepoint/programs-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo sched:sched_process_exec,period=1 >"$E/config"
echo time pid args.filename >"$E/fields"

cat "$E/samples" &
"$@"
echo 0 >"$E/enable"
wait
