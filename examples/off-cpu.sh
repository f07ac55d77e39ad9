#!/bin/sh
# off-cpu.sh COMMAND...: the stacks in which a command sleeps, with the nanoseconds that it slept.
# Like: perf record --off-cpu COMMAND...; perf report
set -eu
E=${PMU:-/pmu}/software/off-cpu-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo off-cpu,call-graph=dwarf >"$E/config"

"$E/run" "$@"
cat "$E/folded"
