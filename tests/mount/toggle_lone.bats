#!/usr/bin/env bats
# With only one of toggle_on and toggle_off, the trigger acts once, on the whole event.
# shellcheck disable=SC2153,SC2154 # from the helpers

load helpers
load toggles

# The workload's phases: 100 calls, the trigger, 50 calls; then after each stop, 7 calls.
count_phases() {
	count_calls period=1
	put filter "whence == $KEY && offset <= $OUTSIDE"
	put "$1" "$(call_at "$ON")$WIDENER"
}

# warm_up TARGET
warm_up() {
	count_phases toggle_on
	hold phases 1
	put target "${1/PID/$PID}"
	count_is 0
	equal "$(status_of triggered)" 0
	go_on
	count_is 50
	equal "$(status_of triggered)" 1
	finish
	count_is 57
	equal "$(tally args.offset snapshot)" "${INSIDE}x57"
}

@test 'toggle_on starts the event after a warm-up' {
	in_both_shapes warm_up 'pid PID'
	warm_up all
}

# freeze TARGET
freeze() {
	count_phases toggle_off
	hold phases 2
	put target "${1/PID/$PID}"
	go_on
	equal "$(tally args.offset samples)" "${OUTSIDE}x100"
	equal "$(status_of state) $(cat "$E/enable")" 'paused 0'
	go_on
	count_is 100
	put enable 1
	equal "$(status_of state) $(cat "$E/enable")" 'armed 1'
	finish
	count_is 107
	equal "$(tally args.offset snapshot)" "${INSIDE}x7 ${OUTSIDE}x100"
}

@test 'toggle_off freezes a flight recorder until enable resumes it' {
	in_both_shapes freeze 'pid PID'
	freeze all
}

# resume_after_overrun TARGET
resume_after_overrun() {
	count_phases toggle_off
	put config "$CALL"
	hold overrun 7
	put target "${1/PID/$PID}"
	kill -CONT "$PID"
	eventually state_is paused
	kill -USR1 "$PID"
	eventually is_stopped
	count_is 100
	put enable 1
	finish
	count_is 107
}

@test 'what came between toggle_off and the pause stays out after enable' {
	in_both_shapes resume_after_overrun 'pid PID'
	resume_after_overrun all
}

from_exec() {
	count_phases toggle_off
	"$APP" lead-in 1000 "$E/target" "$APP" phases 0
	count_is 100
	"$E/run" "$APP" burst 10
	count_is 30
}

@test 'toggle_off counts from the exec, to the trigger or else to the end' {
	in_both_shapes from_exec
}

other_threads() {
	count_calls
	put toggle_on "$APP:quit$WIDENER"
	"$E/run" "$APP" quit 5
	count_is 30
}

@test 'toggle_on starts the event for later threads too' {
	in_both_shapes other_threads
}

@test 'a pause of a set does not restart a member that its own trigger has stopped' {
	hold phases 2
	new_event sets "target=pid $PID" "config=$CALL/name=on/,$CALL/name=calls,trigger_off=on/"
	put on/filter "whence == $KEY && offset == $ON"
	put calls/filter "whence == $KEY && offset <= $OUTSIDE"
	go_on
	put enable 0
	put enable 1
	go_on
	finish
	E=$E/calls count_is 100
}
