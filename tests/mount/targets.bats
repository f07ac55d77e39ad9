#!/usr/bin/env bats
# Every form of target, and run.

load helpers
load crew

teardown() {
	local -i status=0
	clean_up || status=1
	[ -z "${CGROUP:-}" ] || eventually rmdir "$CGROUP/inner" "$CGROUP"
	return "$status"
}

make_cgroup() {
	HIERARCHY=$(findmnt -nt cgroup2 -o TARGET | head -n 1)
	[ -w "$HIERARCHY" ] || skip 'needs cgroup v2'
	CGROUP=$HIERARCHY/${T##*/}
	mkdir -p "$CGROUP/inner"
}

@test "all is the default, and sees any process" {
	hire 1
	new_event tracepoint "config=$CALL" "filter=$ITS_CALLS"
	reads_back target all
	order first 1
	order each 20
	order child 300
	count_is 321
}

@test "all leaves out the daemon's own work" {
	[ "$(readlink /proc/self/ns/pid)" = 'pid:[4026531836]' ] || skip 'needs the first pid namespace'
	threads=$(find "/proc/$DAEMON/task" -mindepth 1 -maxdepth 1 -printf 'common_pid == %f || ')
	new_event tracepoint config=raw_syscalls:sys_enter "filter=${threads% || }"
	cat "$E/status" "$P/pmus" >/dev/null
	count_is 0
	put target "$DAEMON"
	cat "$E/status" >/dev/null
	between "$(cat "$E/count")" 1 100000
}

@test "a process means the threads that it has, and the threads and children that it makes" {
	for terms in '' period=1; do
		watch_crew 4 "$terms"
		order first 1
		order each 10
		order thread 200
		order child 3000
		"$W/calls" 5
		count_is 3241
	done
	equal "$(wc -l <"$E/snapshot")" 3241
}

@test "threads made during the attach are each counted once" {
	for terms in '' '' '' '' ,period=1 ,period=1; do
		hire 3
		new_event tracepoint target=none "config=$CALL$terms"
		order storm "$E/target"
		order each 1
		equal "$(status_of warning)" ''
		count_is "$WAITERS"
		[ -z "$terms" ] || equal "$(values_of tid <"$E/snapshot" | sort -u | wc -l)" "$WAITERS"
		dismiss
	done
}

@test "several processes add up, however they are spelt, and the run ends with the last" {
	hire 0
	one=$CREW
	hire 0
	other=$CREW
	new_event tracepoint "config=$CALL"
	for spelling in "pid $one $other" "pid=$one,$other" "$one $other $one" "$one"$'\n'"$other"; do
		put target "$spelling"
		reads_back target "pid $one $other"
		CREW=$one order first 1
		CREW=$other order first 20
		count_is 21
	done
	CREW=$one dismiss
	state_is armed
	dismiss
	state_is 'done'
	count_is 21
}

@test "tid means that thread alone" {
	hire 3
	waiter=$(find "/proc/$CREW/task" -mindepth 1 -maxdepth 1 ! -name "$CREW" -printf '%f\n' -quit)
	new_event tracepoint "target=tid $CREW $waiter" "config=$CALL"
	order first 1
	order each 20
	order thread 300
	order child 300
	count_is 21
	refuses target "pid $waiter" 'Invalid argument' "tid $waiter"
	dismiss
	state_is 'done'
}

@test "a cgroup means its subtree" {
	make_cgroup
	hire 1
	new_event tracepoint "target=cgroup $CGROUP" "config=$CALL,period=1"
	order first 1000
	count_is 0
	echo "$CREW" >"$CGROUP/inner/cgroup.procs"
	order each 1
	order child 20
	"$W/calls" 300
	count_is 21
	equal "$(values_of comm <"$E/snapshot" | uniq -c | xargs)" '21 crew'
	put target "cgroup /${CGROUP##*/}/inner"
	reads_back target "cgroup $CGROUP/inner"
	order first 4
	count_is 4
}

@test "cpus narrows the machine, a process, a thread, a cgroup and a command" {
	needs_two_cpus
	make_cgroup
	hire 0
	echo "$CREW" >"$CGROUP/cgroup.procs"
	new_event tracepoint "filter=$ITS_CALLS" "config=$CALL"
	for target in all "pid $CREW" "tid $CREW" "cgroup $CGROUP"; do
		for cpus in 1=20 0-1=21; do
			put target "$target cpus ${cpus%=*}"
			reads_back target "$target cpus ${cpus%=*}"
			order cpu 0
			order first 1
			order cpu 1
			order first 20
			count_is "${cpus#*=}"
		done
	done
	put filter ''
	dash -c "echo self exec cpus 1 >'$E/target'; exec dash -c 'taskset 1 $W/calls 1; taskset 2 $W/calls 20'"
	count_is 20
}

@test "a process that stays off the chosen CPUs counts 0" {
	needs_two_cpus
	hire 0
	order cpu 0
	new_event tracepoint "target=pid $CREW cpus 1" "config=$CALL"
	order first 5
	count_is 0
}

@test "self exec begins at the writer's exec, under bash and dash" {
	new_event tracepoint target=none "config=$CALL"
	for shell in bash dash; do
		pid=$("$shell" -c "echo \$\$; echo self exec >'$E/target'; read -r _ </etc/passwd; exec '$W/calls' 17")
		count_is 17
		reads_back target "pid $pid"
	done
}

@test "run keeps the command's arguments, streams, directory and exit status" {
	new_event software config=page-faults
	# shellcheck disable=SC2016 # for the inner shell
	run -42 "$E/run" dash -c 'read -r line; echo "$line|$1|$2|$PWD"; exit 42' - 'a b' '' <<<in
	equal "$output" "in|a b||$T"
	# shellcheck disable=SC2016
	run -137 "$E/run" dash -c 'kill -KILL $$'
	state_is 'done'
	(cd "$E" && ./run true)
	ln -s "$E/run" measured
	./measured true
	equal "$(status_of run)" 5
}

@test "results are complete when run returns, and each run starts afresh" {
	new_event tracepoint target=none "config=$CALL,period=1"
	for calls in {1..25}; do
		"$E/run" dash -c "'$W/calls' $calls; '$W/calls' $calls"
		read -r count <"$E/count"
		equal "$count $(wc -l <"$E/samples")" "$((2 * calls)) $((2 * calls))"
	done
}

@test "a run is done when its command is, whatever children stay" {
	mkfifo gate
	new_event tracepoint "config=$CALL"
	"$E/run" dash -c "'$W/calls' 4; (cat gate; '$W/calls' 50; touch through) &" 3>&-
	state_is 'done'
	echo >gate
	eventually test -e through
	count_is 4
}

@test "a second run is refused with EBUSY and 125, and runs nothing" {
	mkfifo gate
	new_event tracepoint "config=$CALL"
	start "$E/run" dash -c "'$W/calls' 4; touch begun; cat gate; '$W/calls' 50"
	eventually test -e begun
	run -125 "$E/run" touch second
	contains "$output" "process $PID is still running"
	[ ! -e second ]
	refuses target 'self exec' 'busy'
	echo >gate
	finishes "$PID"
	count_is 54
}

@test "a command that does not exist has the shell's status, and no count" {
	new_event software config=page-faults
	run -127 "$E/run" "$T/missing"
	unreadable count 'No data' 'did not start'
	run -125 "$E/run"
	contains "$output" usage
}

@test "a command run before there is a config leaves no count" {
	new_event software
	"$E/run" true
	unreadable count 'No data' config
	put config page-faults
	unreadable count 'No data' 'no target'
}
