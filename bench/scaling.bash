# shellcheck shell=bash
# Whether time and memory grow faster than the work.

# peak_after WORK N SETTING...: the peak memory of a new daemon that has observed that work.
peak_after() {
	mount_afresh
	new_event tracepoint target=none buffer=1M "${@:3}"
	"$E/run" "$WORK" "$1" "$2" ours
	cat "$E/top" >/dev/null
	PEAK=$(daemon_memory VmHWM)
}

# flat_memory TITLE WORK N SETTING...
flat_memory() {
	local -i small
	peak_after "$2" "$3" "${@:4}"
	small=$PEAK
	peak_after "$2" $(($3 * 10)) "${@:4}"
	note flat "$PEAK" "$small"
	report flat "peak memory, 10 times the $1" MB '<=1.5'
}

bench_flat_memory() {
	flat_memory 'samples with stacks' calls 500000 "config=$LSEEK,period=1,call-graph=fp"
	flat_memory 'processes (10,000)' processes 1000 "config=$LSEEK,period=1,call-graph=fp"
	flat_memory 'windows' windows 100000 "config=$LSEEK" "toggle_on=$WORK:window" "toggle_off=$WORK:window%return"
}

# cost_of_stream HITS [READERS]: like each cost_of_, it sets $COST, the daemon's CPU time, and $PEAK.
cost_of_stream() {
	mount_afresh
	new_event tracepoint target=none "config=$LSEEK,period=1"
	stream_live "$@"
	COST=$(daemon_cpu)
	PEAK=$(daemon_memory VmHWM)
	check_stream "$1"
}

# grow FUNCTION SMALL LARGE
grow() {
	local -i cost peak
	"$1" "$2"
	cost=$COST peak=$PEAK
	"$1" "$3"
	note cost "$COST" "$cost"
	note peak "$PEAK" "$peak"
}

report_growth() {
	report cost "$1: ${3:-daemon CPU time}" ms "<=$2"
	report peak "$1: memory" MB "<=$2"
}

bench_many_samples() {
	repeat grow cost_of_stream 300000 3000000
	report_growth '3M samples / 300,000' 10
}

cost_of_readers() {
	cost_of_stream 500000 "$1"
}

bench_many_readers() {
	repeat grow cost_of_readers 1 8
	report_growth '8 readers / 1' 8
}

cost_of_recorders() {
	local -i i
	mount_afresh
	for ((i = 0; i < $1; i++)); do
		new_event tracepoint "config=$LSEEK,period=1" 'filter=comm == "work"'
	done
	"$WORK" calls 10000 ours
	for E in "$P"/tracepoint/events/*; do
		expect pmufs "$(grep -c '^time=' "$E/snapshot")" 10000
	done
	COST=$(daemon_cpu)
	PEAK=$(daemon_memory VmHWM)
}

bench_many_recorders() {
	repeat grow cost_of_recorders 10 100
	report_growth '100 recording events / 10' 10
}

arm_events() {
	local path
	seq -f "$P/software/m%g" "$1" | xargs mkdir
	for path in "$P"/software/events/*; do
		echo "$2" >"$path/target"
		echo major-faults >"$path/config"
	done
}

# Each counts on one CPU, so that 10,000 fit a hard limit of 20,000 descriptors.
cost_of_events() {
	mount_afresh
	timed arm_events "$1" 'all cpus 0'
	COST=$TOOK
	PEAK=$(daemon_memory VmRSS)
	timed cp -f "$P/metrics" metrics
	expect pmufs "$(grep -c '^pmufs_events_total' metrics)" "$1"
	note "scrape$1" "$TOOK"
}

bench_many_events() {
	repeat grow cost_of_events 100 1000
	report_growth '1,000 events / 100' 10 'time to arm'
	REPEATS=$((REPEATS < 3 ? REPEATS : 3)) repeat grow cost_of_events 1000 10000
	report_growth '10,000 events / 1,000' 10 'time to arm'
	mount_afresh
	note kernel "$(prlimit --nofile=11000: "$METER" arm 10000)" "$("$METER" arm 1000)"
	report kernel "10,000 events / 1,000: the kernel's time alone" ms
	report scrape1000 'metrics of 1,000 events' ms '<=50'
	report scrape10000 'metrics of 10,000 events' ms '<=500'
}

cost_of_threads() {
	local target
	mount_afresh
	rm -f ready
	"$WORK" threads "$1" ready &
	target=$!
	await test -s ready
	new_event software "target=pid $target"
	timed eval "echo page-faults,period=1000 >$E/config"
	COST=$TOOK
	PEAK=$(daemon_memory VmRSS)
	expect pmufs "$(wc -l <"$E/counts")" $(($1 + 1))
	kill "$target"
	wait "$target" || true
}

bench_many_threads() {
	repeat grow cost_of_threads 200 2000
	report_growth '2,000 threads / 200' 10 'time to attach'
}
