#!/bin/sh
# count-command.sh COMMAND...: the usual counts for a command and its children.
# Like: perf stat COMMAND...
set -eu
E=${PMU:-/pmu}/sets/count-command-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo default >"$E/config"

status=0
"$E/run" "$@" || status=$?
cat "$E/summary" >&2
exit $status
