#!/bin/sh
# service-flame-graph.sh PID SECONDS >graph.svg: where a running process spends its CPU time.
# Like: perf record -F 999 -g -p PID sleep SECONDS; perf script | stackcollapse-perf.pl | flamegraph.pl
# For a whole unit, write `cgroup system.slice/NAME.service` to target instead.
set -eu
E=${PMU:-/pmu}/software/flame-graph-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo "pid $1" >"$E/target"
echo cpu-clock,freq=999,call-graph=dwarf >"$E/config"

sleep "$2"
echo 0 >"$E/enable"
cat "$E/flamegraph.svg"
