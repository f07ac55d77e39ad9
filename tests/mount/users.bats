#!/usr/bin/env bats
# Who holds a PMU, and what happens when it is full.

load helpers

# perf_holds EVENTS: perf counts them on a command that waits. Sets $PERF, and $HELD to the command.
perf_holds() {
	command -v perf >/dev/null || skip 'needs perf'
	rm -f held
	start perf stat -o /dev/null -e "$1" -- sh -c 'echo $$ >held.new; mv held.new held; exec sleep 600'
	PERF=$PID
	eventually test -e held
	HELD=$(<held)
	started+=("$HELD")
}

needs_four_slots() {
	[ "$(uname -m)" = x86_64 ] || skip 'needs a CPU that is known to have four breakpoint slots'
}

lines_of() {
	grep "^pid=$1 " "$2" || true
}

@test "users shows what perf holds, at the root and under its PMU" {
	perf_holds page-faults,page-faults,syscalls:sys_enter_lseek
	id=$(</sys/kernel/tracing/events/syscalls/sys_enter_lseek/id)
	faults="pid=$PERF comm=perf pmu=software fds=2 type=1 config=2"
	lseeks="pid=$PERF comm=perf pmu=tracepoint fds=1 type=2 config=$id"

	equal "$(lines_of "$PERF" "$P/users")" "$faults"$'\n'"$lseeks"
	equal "$(lines_of "$PERF" "$P/software/users")" "$faults"
	equal "$(lines_of "$PERF" "$P/tracepoint/users")" "$lseeks"
	equal "$(lines_of "$PERF" "$P/breakpoint/users")" ''
	kill "$HELD"
	eventually has_exited "$PERF"
	equal "$(lines_of "$PERF" "$P/users")" ''
}

@test "users names pmufs's own events, for as long as they hold something" {
	start sleep 600
	new_event software "target=pid $PID" config=page-faults
	equal "$(lines_of "$DAEMON" "$P/software/users")" \
		"pid=$DAEMON comm=pmufs pmu=software fds=1 type=1 config=2 event=software/${E##*/}"
	put target none
	equal "$(lines_of "$DAEMON" "$P/users")" ''
}

@test "a fifth breakpoint is refused with the name of the holder" {
	needs_four_slots
	perf_holds mem:0x1000:w,mem:0x2000:w,mem:0x3000:w,mem:0x4000:w
	new_event breakpoint "target=pid $HELD"
	refuses config 0x5000:w 'No space left' 'no hardware slot' "pid $PERF (perf)"
	equal "$(status_of state)" empty
}

@test "a holder that is one of pmufs's events is named by its directory" {
	needs_four_slots
	start sleep 600
	new_event sets "target=pid $PID" config=mem:0x1000:w,mem:0x2000:w,mem:0x3000:w,mem:0x4000:w
	holder=${E#"$P"/}
	new_event breakpoint "target=pid $PID"
	refuses config 0x5000:w 'No space left' "pid $DAEMON (pmufs, $holder)"
}

@test "an event makes room when its old run holds the last slot" {
	needs_four_slots
	perf_holds mem:0x1000:w,mem:0x2000:w,mem:0x3000:w
	new_event breakpoint "target=pid $HELD" config=0x4000:w
	put config 0x5000:w
	equal "$(status_of state) $(status_of perf_event-attr.bp_addr)" "armed $((0x5000))"
	equal "$(status_of gap)$(status_of warning)" ''
}

@test "when making room does not help, the old run comes back and status shows the gap" {
	needs_four_slots
	perf_holds mem:0x1000:w,mem:0x2000:w,mem:0x3000:w
	new_event sets "target=pid $HELD" config=mem:0x4000:w
	number=$(status_of run)
	refuses config mem:0x5000:w,mem:0x6000:w 'No space left' "pid $PERF (perf)"
	equal "$(status_of state) $(status_of run)" "armed $number"
	between "$(status_of gap)" 1 $((PATIENCE * 1000000000))
	contains "$(status_of warning)" 'to make room'
	contains "$(lines_of "$DAEMON" "$P/breakpoint/users")" config1=0x4000
}
