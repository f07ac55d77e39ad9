#!/bin/sh
# ci-gate.sh EVENT MOST COMMAND...: fails unless the command provably stays within MOST events.
# Like: perf stat -x, -e EVENT COMMAND..., and a script that reads its output.
# A bare [ "$(cat count)" -gt MOST ] is false when cat fails, and so would let an error pass.
set -eu
event=$1 most=$2
shift 2
E=${PMU:-/pmu}/sets/ci-gate-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo none >"$E/target"

fail() {
	echo "ci-gate: $1" >&2
	exit 1
}

echo "$event" >"$E/config" || fail "$(cat "$E/error")"
"$E/run" "$@" || fail 'the command failed'
for status in "$E"/*/status; do
	member=${status%/status}
	[ "$member" != "$E/json" ] || continue
	count=$(cat "$member/count") || fail "$(cat "$E/error")"
	grep -qx 'share:	100.00' "$status" || fail "$event was multiplexed, so $count is an estimate"
	[ "$count" -le "$most" ] || fail "$count $event is over $most"
	echo "ci-gate: $count $event is within $most"
done
