#!/bin/sh
# coresight-trace.sh SINK COMMAND...: traces a command's user code into a sink, and saves ./perf.data.
# Like: perf record -e cs_etm/@SINK/u COMMAND...
set -eu
E=${PMU:-/pmu}/cs_etm/trace-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo "sink=$1" >"$E/drv_config" || { cat "$E/error" >&2 && exit 1; }
echo cs_etm//u >"$E/config"
shift

"$E/run" "$@"
cat "$E/perf.data" >perf.data
grep -E '^(sink|aux_[a-z]*|warning):' "$E/status"
