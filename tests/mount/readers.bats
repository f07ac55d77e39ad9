#!/usr/bin/env bats
# How a stream behaves towards the programs that read it.

load helpers
load crew

is_blocked_reading() {
	[ "$(cat "/proc/$1/wchan")" = request_wait_answer ] && [ "$(cat "/proc/$1/comm")" = cat ]
}

@test "readers are independent: each gets what is kept, then follows" {
	watch_crew 0 period=1
	order first 3
	follow samples early
	early=$PID
	order first 4
	eventually has_lines early 7
	follow samples late
	order first 5
	dismiss
	finishes "$early"
	finishes "$PID"
	equal "$(wc -l <early)" 12
	cmp early late
	equal "$(cat "$E/snapshot")" "$(cat early)"
}

@test "a pause and a removal end the stream, after its last sample" {
	for ending in "echo 0 >enable" "rmdir \$PWD"; do
		watch_crew 0 period=1
		follow samples out
		order first 1000
		(cd "$E" && dash -c "$ending")
		finishes "$PID"
		equal "$(wc -l <out)" 1000
	done
}

@test "a reader waits for an event that has not started" {
	new_event tracepoint target=none
	follow samples out
	put config "$CALL,period=1"
	"$E/run" "$W/calls" 6
	finishes "$PID"
	equal "$(values_of args.offset <out | xargs) $(wc -l <out)" '0 1 2 3 4 5 6'
	new_event tracepoint
	follow samples out
	rmdir "$E"
	finishes "$PID"
}

@test "a fresh run is announced" {
	watch_crew 0 period=1
	put fields args.offset
	follow samples out
	order first 2
	put filter 'offset > 1'
	order first 3
	dismiss
	finishes "$PID"
	equal "$(cat out)" $'args.offset=0\nargs.offset=1\n# run=2\nargs.offset=2'
}

@test "zeroing does not take lines from a reader in silence" {
	watch_crew 0 period=1
	exec {stream}<"$E/samples"
	order first 5
	read -r -u "$stream" _
	order first 5
	put count 0
	order first 5
	dismiss
	equal "$(lines_and_losses <&"$stream")" 14
	exec {stream}<&-
}

@test "head, grep -m and while read take just their lines of a live stream" {
	watch_crew 0 period=1
	put fields args.offset
	order first 300
	equal "$(head -n 2 "$E/samples" | xargs)" 'args.offset=0 args.offset=1'
	equal "$({ head -n 1 && grep -m 1 9 && head -n 1; } <"$E/samples" | values_of args.offset | xargs)" '0 9 10'
	for shell in bash dash; do
		# shellcheck disable=SC2016 # for the inner shell
		"$shell" -c 'while read -r line; do echo "$line"; [ "$line" != args.offset=299 ] || break; done' \
			<"$E/samples" >out
		equal "$(cat out)" "$(cat "$E/snapshot")"
	done
}

@test "poll and O_NONBLOCK work, up to the end of file" {
	watch_crew 0 period=1
	start "$W/poll_reader" "$E/samples" >out
	eventually has_lines out 1
	order first 1
	eventually has_lines out 2
	order first 500
	dismiss
	finishes "$PID"
	equal "$(cat out)" "idle"$'\n'"$(cat "$E/snapshot")"
	equal "$(wc -l <out)" 502
}

@test "Ctrl-C and SIGKILL end a reader that waits" {
	watch_crew 0 period=1
	for signal in INT=130 KILL=137; do
		local -i status=0
		start env --default-signal=INT cat "$E/samples"
		eventually is_blocked_reading "$PID"
		kill "-${signal%=*}" "$PID"
		eventually has_exited "$PID"
		wait "$PID" || status=$?
		equal "$status" "${signal#*=}"
	done
	order first 1
	count_is 1
}

@test "a snapshot ends while the event is live, and is the same from open to close" {
	watch_crew 0 period=1
	order first 3000
	exec {snapshot}<"$E/snapshot"
	read -r -u "$snapshot" _
	order first 500
	equal "$(wc -l <&"$snapshot")" 2999
	equal "$(perl -e 'sysseek STDIN, 0, 0; print <STDIN>' <&"$snapshot" | wc -l)" 3500
	exec {snapshot}<&-
}

@test "programs that splice, seek to the end or trust sizes get all of a file" {
	new_event tracepoint target=none "config=$CALL,period=1"
	"$E/run" "$W/calls" 2000
	for file in "$P/version" "$E"/{config,count,status,samples,snapshot,flamegraph.svg}; do
		dd if="$file" of=whole status=none
		[ -s whole ]
		"$W/splice_reader" "$file" | cmp whole -
		tail -n 5000 "$file" | cmp whole -
		tac "$file" | tac | cmp whole -
		cp "$file" copy
		cmp whole copy
		equal "$(wc -c <"$file") $(stat -c %s "$file")" "$(wc -c <whole) 0"
	done
}
