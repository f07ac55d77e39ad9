# shellcheck shell=sh
# shellcheck disable=SC2034 # the variables are for the scripts that source this
# tap.sh, and a mount at $PMU for the length of the script. $W has the workloads, $T is for scratch.
. tests/guests/tap.sh

W=$BUILD/tests/workloads
T=$(mktemp -d)
chmod 755 "$T"
export PMU=/pmu
[ -d $PMU ] || PMU=/tmp/pmu
mkdir -p $PMU
events_made=0

# Closing happens after the request that asks for it, and so may outlast the mount.
leave() {
	cd /
	umount $PMU
	eventually is_daemon_gone
	rm -rf "$T"
}

is_daemon_gone() {
	! grep -qs '(pmufs) [^Z]' /proc/[0-9]*/stat
}

# eventually COMMAND...
eventually() {
	for _ in $(seq 200); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.1
	done
	return 1
}

# set_up SETTING=VALUE...: writes to the files of $E in order. A refusal is a failed test.
set_up() {
	for assignment; do
		put "$E/${assignment%%=*}" "${assignment#*=}" ||
			tap_report 1 "$assignment is accepted" "$(cat "$E/error")"
	done
}

# new_event PMU [SETTING=VALUE...]: removes the event at $E, if any, and makes another.
new_event() {
	[ ! -d "${E:-}" ] || rmdir "$E"
	events_made=$((events_made + 1))
	E=$PMU/$1/e$events_made
	mkdir "$E"
	shift
	set_up "$@"
}

# keep_event: the next new_event leaves this one, now at $KEPT, alone.
keep_event() {
	KEPT=$E E=''
}

# refuses NAME FILE TEXT PATTERN: the pattern is for "WHAT THE SHELL SAID | WHAT error SAYS".
refuses() {
	if put "$E/$2" "$3" 2>"$T/complaint"; then
		tap_report 1 "$1" "$2 accepted: $3"
	else
		matches "$1" "$(cat "$T/complaint") | $(tr '\n' ' ' <"$E/error")" "$4"
	fi
}

# status_of KEY [FILE]: a value of $E/status, or of another key:<TAB>value file.
status_of() {
	awk -F '\t' -v key="$1:" '$1 == key { print $2 }' "${2:-$E/status}"
}

# values_of KEY [FILE]: that word's value on each key=value line.
values_of() {
	awk -v key="$1=" '{ for (i = 1; i <= NF; i++) if (index($i, key) == 1) print substr($i, length(key) + 1) }' "${2:--}"
}

# shellcheck disable=SC2086 # no options, no word
pmufs ${MOUNT_OPTIONS:+-o $MOUNT_OPTIONS} $PMU || exit
trap leave EXIT
