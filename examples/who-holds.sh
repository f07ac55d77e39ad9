#!/bin/sh
# who-holds.sh [PMU]: the processes that hold events of one PMU, or of any.
# Like: ls -l /proc/*/fd | grep perf_event, which cannot say what the events are.
set -eu
cat "${PMU:-/pmu}/${1:-.}/users"
