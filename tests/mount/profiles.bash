# shellcheck shell=bash
# For the tests of profiles and sets.

# hold COMMAND...: starts a workload that prints a line and then waits for `release`. Sets $PID.
hold() {
	rm -f "$T/to" "$T/from"
	mkfifo "$T/to" "$T/from"
	exec 7<>"$T/to" 8<>"$T/from"
	start with_pipes "$@"
	read -r -t "$PATIENCE" -u 8 _
}

with_pipes() {
	exec "$@" <&7 >&8
}

release() {
	echo >&7
	wait "$PID"
}

total() {
	awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# weight_under FRAMES [FILE]: the weight of the folded stacks that have these frames in a row.
weight_under() {
	sed 's/ \([0-9]*\)$/; \1/; s/^/;/' "${2:-$E/folded}" | grep -F -- ";$1;" | awk '{ print $NF }' | total
}

# percent_under FRAMES [FILE]
percent_under() {
	echo $(($(weight_under "$@") * 100 / $(awk '{ print $NF }' "${2:-$E/folded}" | total)))
}

# row WORD [FILE]: the lines of `top`, or of another file, that have this word.
row() {
	WORD=$1 awk '{ for (i = 1; i <= NF; i++) if ($i == ENVIRON["WORD"]) { print; next } }' "${2:-$E/top}"
}

needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "needs $program"
	done
}
