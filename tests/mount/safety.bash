# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests that load this
# What the tests of users, limits and faults share. Load it after helpers.

descriptors_of() {
	local fds=("/proc/$1/fd/"*)
	echo "${#fds[@]}"
}

# The daemon's perf events, pidfds and agents' sockets, its rings, its children and its probes.
holdings() {
	find "/proc/$DAEMON/fd" -type l -printf '%l\n' 2>/dev/null | grep -E 'perf_event|pidfd|socket:'
	grep perf_event "/proc/$DAEMON/maps"
	pgrep --parent "$DAEMON"
	probes_of "$DAEMON"
	true
}

probes_of() {
	grep -s ":pmufs_${1}_" /sys/kernel/tracing/dynamic_events || true
}

# The reader of `limits` is the one reader.
is_idle() {
	[ "$(grep ^your_ "$P/limits" | cut -f 2 | xargs)" = '0 1 0 0' ] && [ -z "$(holdings)" ]
}

remove_events() {
	local event
	for event in "$P"/{software,tracepoint,uprobe,breakpoint}/events/*/ "$P"/sets/*/; do
		[ ! -d "$event" ] || rmdir "$event" || [ ! -d "$event" ] || return
	done
}

leaks_nothing() {
	remove_events
	eventually is_idle || fail "$(grep ^your_ "$P/limits"; holdings)"
}

is_sanitized() {
	grep -qa '__[at]san_init' "$BUILD/pmufs"
}
