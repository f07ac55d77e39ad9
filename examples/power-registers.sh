#!/bin/sh
# power-registers.sh RAW_EVENT COMMAND...: what POWER's PMU was really given for a raw event, such as 0x1001e.
# Like: perf record -e rRAW_EVENT --intr-regs=mmcr0,mmcr1,... COMMAND...; perf script -F iregs
set -eu
E=${PMU:-/pmu}/cpu/registers-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"
echo "config=$1,period=1000000" >"$E/config"
echo pmu >"$E/regs_mask"
echo time regs >"$E/fields"
shift

"$E/run" "$@"
cat "$E/samples"
