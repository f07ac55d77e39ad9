#!/bin/sh
# memory-bandwidth.sh [SECONDS [PMU EVENT...]]: each socket's memory traffic. The defaults are Intel's.
# Like: perf stat -a --per-socket -e uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ sleep SECONDS
set -eu
seconds=${1:-1}
[ $# -gt 2 ] || set -- "$seconds" uncore_imc cas_count_read cas_count_write
pmu=$2
shift 2
E=${PMU:-/pmu}/sets/bandwidth-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo 0 >"$E/enable"
for event; do
	echo "$pmu/$event,name=$event/" >>"$E/config"
done

echo 1 >"$E/enable"
sleep "$seconds"
echo 0 >"$E/enable"
for event; do
	awk -v event="$event" -F '[\t =]' '
		BEGIN { scale = 1; unit = "events" }
		$1 == "scale:" { scale = $2 }
		$1 == "unit:" { unit = $2 }
		$1 == "elapsed:" { elapsed = $2 / 1e9 }
		$1 == "cpu" && $3 == "count" { sockets[$6] += $4 }
		END { for (s in sockets) printf "socket=%s event=%s %.2f %s/s\n", s, event, sockets[s] * scale / elapsed, unit }
	' "$E/$event/status" "$E/$event/counts"
done
