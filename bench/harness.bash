# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the cases
# A mount, timers and the report. A wrong answer on either side ends the run.

REPEATS=${REPEATS:-5}
T=$(mktemp -d)
P=$T/pmu
METER=$BUILD/bench/meter
WORK=$BUILD/bench/work
LSEEK=syscalls:sys_enter_lseek
DAEMON=
events_made=0
mkdir "$P" "$T/empty"
cd "$T" || exit

unmount() {
	[ -z "$DAEMON" ] || { umount --lazy "$P" && wait "$DAEMON"; }
	DAEMON=
}

trap 'unmount; umount --quiet --lazy "$T/empty" || true; cd /; rm -rf --one-file-system "$T"' EXIT

await() {
	local -i deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.01
	done
}

mount_afresh() {
	unmount
	"$BUILD/pmufs" -f "$P" &
	DAEMON=$!
	await test -e "$P/version"
}

# new_event PMU SETTING=VALUE...: sets $E.
new_event() {
	local setting
	E=$P/$1/e$((++events_made))
	mkdir "$E"
	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$E/${setting%%=*}"
	done
}

expect() {
	[ "$2" = "$3" ] || { echo "wrong answer from $1: \"$2\", not \"$3\"" >&2 && exit 1; }
}

# timed COMMAND...: sets $TOOK, in nanoseconds.
timed() {
	local -i start=${EPOCHREALTIME/./}
	"$@"
	TOOK=$(((${EPOCHREALTIME/./} - start) * 1000))
}

daemon_cpu() {
	"$METER" cpu "$DAEMON"
}

# In bytes; VmHWM is the peak and VmRSS the present.
daemon_memory() {
	awk -v key="$1:" '$1 == key { print $2 * 1024 }' "/proc/$DAEMON/status"
}

# note SERIES VALUE [OTHER]: one repeat's figure, and the one that it is compared with.
note() {
	echo "${*:2}" >>"$T/series.$1"
}

# report SERIES TITLE UNIT [GOAL]: GOAL, such as "<=1.3", is for the ratio if there is one.
report() {
	awk -v title="$2" -v unit="$3" -v goal="${4:-}" '
		function sort(list,  i, j, value) {
			for (i = 2; i <= NR; i++)
				for (j = i; j > 1 && list[j - 1] > list[j]; j--) {
					value = list[j]; list[j] = list[j - 1]; list[j - 1] = value
				}
			return list[int((NR + 1) / 2)]
		}
		BEGIN { per["us"] = 1e3; per["ms"] = 1e6; per["MB"] = 2 ^ 20; per["times"] = 1 }
		{ first[NR] = $1 / per[unit]; second[NR] = $2 / per[unit]; judged[NR] = NF > 1 ? $1 / $2 : first[NR] }
		END {
			figure = sort(judged)
			if (NF > 1)
				text = sprintf("%.2f (%.2f to %.2f) = %.1f / %.1f %s", figure, judged[1], judged[NR], sort(first), sort(second), unit)
			else
				text = sprintf("%.1f (%.1f to %.1f) %s", figure, judged[1], judged[NR], unit)
			bound = substr(goal, 3) + 0
			verdict = (goal ~ /^</ ? figure <= bound : figure >= bound) ? "met" : "MISSED"
			printf "%-62s %s%s\n", title, text, goal == "" ? "" : "; goal " goal " " verdict
		}' "$T/series.$1"
	rm "$T/series.$1"
}

# repeat FUNCTION: each call measures both sides, so that they are interleaved.
repeat() {
	local -i turn
	for ((turn = 0; turn < REPEATS; turn++)); do
		"$@"
	done
}

# For a short measurement whose two sides are close, so that the machine's drift hits both alike.
repeat_often() {
	REPEATS=$((REPEATS * 15)) repeat "$@"
}
