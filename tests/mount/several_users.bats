#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner shells expand these

load helpers
load safety

GROUP=61003

setup() {
	make_scratch
	needs_usual_paranoia
	share_workloads
	mount_pmufs -o "allow_other,metrics_group=$GROUP"
}

needs_user_namespaces() {
	as "$ALICE" unshare -r true || skip 'ordinary users may not make user namespaces'
}

@test "an ordinary user counts a command, in user mode" {
	event_of "$ALICE" software config=page-faults
	equal "$(as "$ALICE" status_of state)" waiting
	equal "$(as "$ALICE" "$E/run" id -u)" "$ALICE"
	between "$(as "$ALICE" cat "$E/count")" 10 10000
	equal "$(status_of mode) $(status_of perf_event-attr.exclude_kernel)" 'user only 1'
	leaks_nothing
}

@test "a user observes neither the machine, a cgroup, another's process, the daemon nor the agent" {
	local target
	gather setpriv --reuid "$BOB" --regid "$BOB" --clear-groups "$W/crowd" 1 1
	event_of "$ALICE" software config=page-faults
	for target in all "cgroup /" "$PID" "tid $PID" "$DAEMON" "$(pgrep --parent "$DAEMON")"; do
		as "$ALICE" refuses target "$target" 'Permission denied' 'may not observe'
	done
	as "$ALICE" refuses config page-faults:k 'Permission denied' 'kernel mode'
	as "$ALICE" refuses config context-switches 'Permission denied' 'kernel mode'
	as "$ALICE" refuses toggle_on "$W/calls:marked" 'Permission denied' CAP_SYS_ADMIN
	event_of "$ALICE" breakpoint
	as "$ALICE" refuses config 0xffffffff81000000:w 'write error'
	event_of "$BOB" software config=page-faults "target=$PID"
}

@test "a capability counts, and only in the daemon's user namespace" {
	local perfmon=(setpriv --reuid "$ALICE" --regid "$ALICE" --clear-groups
		--inh-caps +perfmon --ambient-caps +perfmon)
	needs_user_namespaces
	event_of "$ALICE" software config=page-faults
	as "$ALICE" within unshare -r -- refuses target all 'Permission denied'
	as "$ALICE" within unshare -r -- refuses toggle_on "$W/calls:marked" 'Permission denied'
	within "${perfmon[@]}" -- put target all
	equal "$(status_of state)" armed
	as "$ALICE" refuses config minor-faults 'Permission denied'
}

@test "a root without capabilities is nobody special" {
	local powerless=(setpriv --bounding-set -all --inh-caps -all)
	event_of "$ALICE" software config=page-faults
	as "$ALICE" "$E/run" true
	within "${powerless[@]}" -- fails_with 'Permission denied' cat "$E/count"
	lacks "$("${powerless[@]}" cat "$P/metrics" "$P/users")" "${E##*/}\""
	new_event software
	within "${powerless[@]}" -- refuses target all 'Permission denied'
	within "${powerless[@]}" -- refuses target "$DAEMON" 'Permission denied'
}

@test "others can neither read, change, remove nor borrow an event" {
	local file alices
	event_of "$ALICE" software config=page-faults,period=1
	as "$ALICE" "$E/run" true
	as "$ALICE" cat "$E/count" "$E/perf.data" >/dev/null
	for file in count config samples perf.data json/status; do
		as "$BOB" fails_with 'Permission denied' cat "$E/$file"
	done
	as "$BOB" fails_with 'Permission denied' tee "$E/enable" </dev/null
	as "$BOB" fails_with 'not permitted' rmdir "$E"
	as "$BOB" fails_with 'not permitted' chmod 777 "$E"
	alices=$E
	event_of "$BOB" software
	as "$BOB" refuses toggle_on "$alices" 'No such file' 'event of yours'
	as "$BOB" fails_with 'not permitted' mkdir "$E/bobs_mistake"
	contains "$(as "$BOB" cat "$P/error")" bobs_mistake
	equal "$(as "$ALICE" cat "$P/error")" ''
}

@test "users and metrics show a user's own events, and metrics_group all metrics" {
	local member=(setpriv --reuid "$BOB" --regid "$BOB" --groups "$GROUP") file
	gather setpriv --reuid "$ALICE" --regid "$ALICE" --clear-groups "$W/crowd" 1 1
	as "$ALICE" mkdir "$P/software/secret"
	E=$P/software/secret as "$ALICE" put target "$PID"
	E=$P/software/secret as "$ALICE" put config page-faults
	for file in users software/users metrics; do
		contains "$(as "$ALICE" cat "$P/$file")" secret
		contains "$(cat "$P/$file")" secret
		lacks "$(as "$BOB" cat "$P/$file")" secret
	done
	contains "$("${member[@]}" cat "$P/metrics")" secret
	lacks "$("${member[@]}" cat "$P/users")" secret
}

@test "without allow_other, metrics_group gets metrics and nothing else" {
	local member=(setpriv --reuid "$BOB" --regid "$BOB" --groups "$GROUP")
	unmount_pmufs
	mount_pmufs -o "metrics_group=$GROUP"
	new_event software config=page-faults
	contains "$("${member[@]}" cat "$P/metrics")" "${E##*/}\""
	fails_with 'Permission denied' "${member[@]}" cat "$E/count"
	fails_with 'Permission denied' "${member[@]}" cat "$P/users"
	fails_with 'Permission denied' "${member[@]}" mkdir "$P/software/mine"
	as "$ALICE" fails_with 'Permission denied' cat "$P/metrics"
}

@test "root lends no rights to a user's descriptor or event" {
	event_of "$ALICE" software config=page-faults
	refuses target all 'Permission denied'
	# The user opens it, and a process that then becomes root writes.
	fails_with 'Permission denied' setpriv --euid "$ALICE" --egid "$ALICE" --clear-groups \
		sh -pc 'exec setpriv --euid 0 env printf all >"$1"' sh "$E/target"
	contains "$(cat "$E/error")" 'may not observe the whole machine'
}

observe_from_container() {
	gather "$W/crowd" 2 50
	between "$PID" 2 1000
	put target "$PID"
	put lifetime 'pid 1'
	equal "$(cat "$E/target")" "pid $PID"
	refuses target "$DAEMON" 'No such process'
	disperse
	equal "$(cat "$E/count")" 100
}

@test "pids are those of the writer's pid namespace" {
	new_event tracepoint target=none config=syscalls:sys_enter_lseek 'filter=offset == 0'
	within unshare --pid --fork --kill-child -- observe_from_container
	eventually test ! -d "$E"
}

probe_in_container() {
	mount -t tmpfs none "$T/private"
	cp "$W/calls" "$T/private"
	cd "$T/private" || return
	put config ./calls:marked
	"$E/run" ./calls 12
}

@test "paths are those of the writer's mount namespace" {
	mkdir private
	cp "$W/crowd" private/calls
	new_event uprobe target=none
	within unshare --mount -- probe_in_container
	equal "$(cat "$E/count")" 12
}

probe_in_chroot() {
	mount --rbind / "$T/jail"
	mount -t tmpfs none "$T/jail/$T/private"
	cp "$W/calls" "$T/jail/$T/private"
	chroot "$T/jail" sh -c 'cd "$1" && echo ./calls:marked >"$2/config" && "$2/run" ./calls 9' \
		sh "$T/private" "$E"
}

@test "paths are those of the writer's chroot" {
	mkdir jail private
	new_event uprobe target=none
	within unshare --mount -- probe_in_chroot
	equal "$(cat "$E/count")" 9
	contains "$(cat "$E/config")" "$T/private/calls:marked"
	lacks "$(cat "$E/config")" jail
}

@test "a file that the user cannot read gives no symbols" {
	cp "$W/calls" hidden
	chmod 711 hidden
	event_of "$ALICE" breakpoint
	as "$ALICE" refuses config "$T/hidden:marked:x" 'Permission denied' "$T/hidden"
	mkdir -m 700 closed
	as "$ALICE" refuses target "cgroup $T/closed" 'Permission denied'

	# The same program is named if the user can read it, and not because root has.
	for mode in 755 700; do
		cp "$W/crowd" "crowd$mode"
		gather setpriv --reuid "$ALICE" --regid "$ALICE" --clear-groups "./crowd$mode" 1 500000
		chmod "$mode" "crowd$mode"
		new_event software "target=$PID" config=cpu-clock,freq=4000
		roots=$E
		event_of "$ALICE" software "target=$PID" config=cpu-clock,freq=4000
		disperse
		grep -q take_part "$roots/folded"
		as "$ALICE" cat "$E/folded" "$E/perf.data" | tr -cd '[:print:]' >"stacks$mode"
	done
	grep -q take_part stacks755
	grep -q crowd700+0x stacks700
	equal "$(grep -c take_part stacks700)" 0
}

@test "a user's samples hold no kernel address, though root has loaded the kernel's symbols" {
	new_event software target=none config=cpu-clock,freq=4000
	"$E/run" "$W/calls" 300000
	cat "$E/folded" "$E/perf.data" >/dev/null
	event_of "$ALICE" breakpoint
	as "$ALICE" refuses config mem:jiffies:w 'write error'
	lacks "$(cat "$E/error")" 0xffff
	event_of "$ALICE" software config=cpu-clock,freq=4000 'fields=ip stack'
	as "$ALICE" "$E/run" "$W/calls" 500000
	between "$(as "$ALICE" grep -c ^ip= "$E/snapshot")" 1 1000000
	equal "$(as "$ALICE" grep -c 0xffff "$E/snapshot")" 0
	text=$(awk '$3 == "_text" || $3 == "_stext" { print $1 }' /proc/kallsyms)
	as "$ALICE" cat "$E/perf.data" | od -An -v -tx8 -w8 >words
	[ -s words ]
	equal "$(grep -cF "$text" words)" 0
}

@test "an agent that its user stops or kills harms nothing" {
	local signal
	for signal in STOP KILL; do
		gather setpriv --reuid "$ALICE" --regid "$ALICE" --clear-groups "$W/crowd" 2 300000
		event_of "$ALICE" software "target=$PID" config=cpu-clock,freq=999
		as "$ALICE" kill "-$signal" "$(pgrep --parent "$DAEMON")"
		disperse
		between "$(as "$ALICE" grep -c ^time= "$E/snapshot")" 1 1000000
		as "$ALICE" "$E/run" true
	done
	leaks_nothing
}

mount_as_user() {
	mount -t tmpfs -o mode=755 none "$T/devices"
	mknod -m 666 "$T/devices/fuse" c 10 229
	mount --bind "$T/devices/fuse" /dev/fuse
	as "$ALICE" fails_with 'only root' "$T/pmufs" -o allow_other "$P"
	as "$ALICE" "$T/pmufs" "$P"
	event_of "$ALICE" software config=page-faults
	as "$ALICE" "$E/run" true
	between "$(as "$ALICE" cat "$E/count")" 10 10000
	as "$ALICE" refuses target all 'Permission denied'
	as "$BOB" fails_with 'Permission denied' ls "$P"
	as "$ALICE" fusermount3 -u "$P"
}

@test "an ordinary user mounts for themselves" {
	[ -u "$(command -v fusermount3)" ] || skip 'needs a setuid fusermount3'
	# fusermount3 insists on an account.
	ALICE=$(id -u nobody) || skip 'needs the account nobody'
	unmount_pmufs
	cp "$BUILD/pmufs" .
	mkdir devices
	chown "$ALICE" "$P"
	within unshare --mount --pid --fork --mount-proc --kill-child -- mount_as_user
}
