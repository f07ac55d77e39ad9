# shellcheck shell=sh
# The assertions for guests' test scripts, in POSIX sh. Each one is a test, reported as TAP; the
# script goes on after a failure, and calls `finish` at its end.

tap_count=0

# tap_report STATUS NAME DETAIL...: the details are shown only for a failure.
tap_report() {
	tap_count=$((tap_count + 1))
	if [ "$1" = 0 ]; then
		echo "ok $tap_count - $2"
		return
	fi
	echo "not ok $tap_count - $2"
	shift 2
	printf '%s\n' "$@" | sed 's/^/# /'
	return 1
}

# tap_run COMMAND...: in this shell, so that a write comes from the script's own process.
tap_run() {
	"$@" >/tmp/tap.output 2>&1
	tap_status=$?
	tap_output=$(cat /tmp/tap.output)
}

# succeeds NAME COMMAND...
succeeds() {
	tap_name=$1
	shift
	tap_run "$@"
	tap_report $tap_status "$tap_name" "$*: status $tap_status" "$tap_output"
}

# fails NAME PATTERN COMMAND...: the command fails, and a line of its output matches.
fails() {
	tap_name=$1 tap_pattern=$2
	shift 2
	tap_run "$@"
	[ $tap_status != 0 ] && printf '%s\n' "$tap_output" | grep -Eq -- "$tap_pattern"
	tap_report $? "$tap_name" "$*: status $tap_status" "wanted: $tap_pattern" "got: $tap_output"
}

# equals NAME ACTUAL EXPECTED
equals() {
	[ "$2" = "$3" ]
	tap_report $? "$1" "wanted: $3" "got: $2"
}

# matches NAME ACTUAL PATTERN: some line matches the extended regular expression.
matches() {
	printf '%s\n' "$2" | grep -Eq -- "$3"
	tap_report $? "$1" "wanted: $3" "got: $2"
}

# between NAME ACTUAL LOWEST HIGHEST
between() {
	test "$2" -ge "$3" && test "$2" -le "$4"
	tap_report $? "$1" "wanted: $3 to $4" "got: $2"
}

# skip NAME REASON
skip() {
	tap_report 0 "$1 # skip $2"
}

# put FILE TEXT: `echo TEXT > FILE` as a command, for `succeeds` and `fails`.
put() {
	# Busybox's printf, unlike its echo, does not say why a write failed.
	/bin/echo "$2" >"$1"
}

finish() {
	echo "1..$tap_count"
}

# hand_over FILE NAME: for tests/guests/afterwards, on the host. The console is the only way out.
hand_over() {
	gzip <"$1" | base64 | sed "s/^/@file $2 /"
}
