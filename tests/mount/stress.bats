#!/usr/bin/env bats
# Most telling with SANITIZE=address or SANITIZE=thread, whose reports fail the unmount.

load helpers
load safety

SEED=${PMUFS_TEST_SEED:-1}

@test "threads that make, change, read and remove the same events leave nothing behind" {
	between "$(timeout 200 "$W/churn" "$P" "$SEED" 8 250 0)" 200 2000
	leaks_nothing
}

@test "so do an ordinary user's, through the agent" {
	needs_usual_paranoia
	unmount_pmufs
	mount_pmufs -o allow_other
	cp "$W/churn" .
	between "$(as "$ALICE" timeout 200 ./churn "$P" "$SEED" 4 200 0)" 50 800
	leaks_nothing
	as "$ALICE" eventually is_unburdened
}

@test "the daemon ends cleanly in the midst of such work" {
	start "$W/churn" "$P" "$SEED" 8 1000000 0 2>/dev/null
	eventually grep -qs '^state:.armed' "$P/uprobe/churn/status"
	kill -TERM "$DAEMON"
	eventually has_exited "$DAEMON"
	equal "$(probes_of "$DAEMON")" ''
}
