#!/usr/bin/env bats
# How settings are written and read back.

load helpers
load crew

SETTINGS=(config target filter drv_config regs_mask toggle_on toggle_off enable buffer fields
	group_by weight interval lifetime)

settings() {
	(cd "$E" && grep '' "${SETTINGS[@]}")
}

attribute() {
	grep '^perf_event-attr\.' "$E/status"
}

# A value for each setting that a tracepoint can have, in $values.
choose_values() {
	argument_registers
	hire 1
	values=("config=$CALL,period=1" "target=pid=$CREW" 'filter=offset >= 2' "regs_mask=$SECOND"
		toggle_on=syscalls:sys_enter_lseek 'toggle_off=syscalls:sys_exit_lseek if ret < 0' enable=1
		buffer=2048k 'fields=pid,args.offset period' group_by=args.offset weight=args.whence
		interval=100ms lifetime=1h)
}

@test "the defaults" {
	new_event software
	equal "$(settings | xargs)" "target:all enable:1 buffer:64M \
fields:time cpu pid tid comm ip sym period args regs group_by:sym weight:period interval:1s"
	put fields "$(cat "$E/fields")"
	put config page-faults,period=1
}

@test "what a setting reads back can be written again, and an empty line restores its default" {
	choose_values
	new_event tracepoint
	defaults=$(settings)
	new_event tracepoint "${values[@]}"
	written=$(settings)
	for setting in "${SETTINGS[@]}"; do
		put "$setting" "$(cat "$E/$setting")"
		equal "$(settings)" "$written"
	done
	for setting in config "${SETTINGS[@]:2}"; do
		echo >"$E/$setting"
	done
	put target all
	equal "$(settings)" "$defaults"
	state_is empty
}

@test "cp copies an event's settings" {
	choose_values
	new_event tracepoint "${values[@]}"
	written=$(settings)
	original=$E
	new_event tracepoint
	cp "${SETTINGS[@]/#/$original/}" "$E"
	equal "$(settings)" "$written"
}

@test "any order of settings gives the same event and the same result" {
	local expected='' result
	choose_values
	for seed in {1..12}; do
		RANDOM=$seed
		for ((i = ${#values[@]} - 1; i > 0; i--)); do
			j=$((RANDOM % (i + 1))) held=${values[i]}
			values[i]=${values[j]} values[j]=$held
		done
		echo "seed $seed: ${values[*]}"
		new_event tracepoint "${values[@]}"
		order each 5
		count_is 3
		result=$(settings && attribute && cat "$E/snapshot" "$E/top")
		equal "$result" "${expected:=$result}"
		rmdir "$E"
	done
}

@test "the write that makes the whole wrong is the one refused" {
	new_event software 'filter=fd == 1'
	refuses config page-faults 'Invalid argument' 'fd == 1'
	state_is empty
	new_event software config=page-faults
	refuses filter 'fd == 1' 'Invalid argument' 'fd == 1'
	reads_back filter ''
}

@test "only the settings that say what is measured start a fresh run" {
	watch_crew 0 period=1
	order first 3
	for setting in enable=1 buffer=1M fields=pid group_by=pid weight=period interval=2s lifetime=1h; do
		put "${setting%=*}" "${setting#*=}"
		count_is 3
	done
	for setting in config target filter drv_config regs_mask toggle_on toggle_off; do
		order first 3
		put "$setting" "$(cat "$E/$setting")"
		count_is 0
		reads_back snapshot ''
	done
}

@test "opening, closing, truncating and comments change nothing" {
	watch_crew 0
	order first 3
	written=$(settings)
	for setting in "${SETTINGS[@]}" count; do
		: >"$E/$setting"
		: >>"$E/$setting"
		truncate -s 0 "$E/$setting"
		echo '  # a comment' >"$E/$setting"
		echo >>"$E/$setting"
	done
	equal "$(settings)" "$written"
	count_is 3
}

@test ">> appends, and a later term replaces an earlier one" {
	for shell in bash dash; do
		new_event software target=none
		"$shell" -ec "cd '$E'; echo cs,period=5 >config; echo period=9 >>config; echo pid >fields
			echo comm >>fields; echo $$ >target; echo cpus 0 >>target"
		equal "$(status_of perf_event-attr.sample_period)" 9
		reads_back fields 'pid comm'
		reads_back target "pid $$ cpus 0"
	done
}

@test "several lines mean the same from bash and from dash" {
	local expected='' result
	hire 0
	for shell in bash dash; do
		new_event tracepoint
		"$shell" -ec "cd '$E'
			printf '\n# calls\n$CALL\n\nperiod=1\n' >config
			printf '# the crew\n\npid $CREW\ncpus 0\n' >target
			printf 'offset > 1\n# and\noffset < 4\n' >filter
			printf 'pid\nargs.offset\n' >fields
			printf '0\n1\n' >enable
			printf '2M\n\n' >buffer"
		order cpu 0
		order first 9
		result=$(settings && cat "$E/snapshot")
		equal "$result" "${expected:=$result}"
		count_is 2
	done
}

@test "under bash the lines before a refused one stay in force, and under dash none does" {
	new_event software config=page-faults
	run ! dash -c "printf 'cs\nperiod=x\n' >'$E/config'"
	reads_back config page-faults
	run ! bash -c "printf 'cs\nperiod=x\n' >'$E/config'"
	equal "$(status_of perf_event-attr.config)" 3
	contains "$(cat "$E/error")" period
}

@test "text as people type or save it gives the same event" {
	local expected='' result
	new_event software target=none
	for text in 'cpu-clock,freq=999\n' 'cpu-clock/freq=999/' 'software/cpu-clock,freq=999/\r\n' \
		'\xef\xbb\xbfcpu-clock\r\n\r\n# note\r\nfreq=999\r\n' ' \tCPU-Clock , FREQ = 999 \n\n' \
		'\xef\xbb\xbf# note\ncpu-clock,freq=999\n'; do
		for printf in printf 'env printf'; do
			put config cs
			$printf %b "$text" >"$E/config"
			result=$(attribute)
			equal "$result" "${expected:=$result}"
		done
	done
	new_event tracepoint target=NONE config=SCHED:Sched_Switch
	reads_back config sched:sched_switch
}

@test "under bash the lines after a refused one are refused too, and error keeps its cause" {
	new_event tracepoint target=none "config=$CALL"
	for redirection in '>' '>>'; do
		put filter ''
		run ! bash -c "{ echo 'fd > 1'; echo 'ofset > 1'; echo 'whence > 1'; } $redirection'$E/filter'"
		contains "$(cat "$E/error")" ofset
		reads_back filter 'fd > 1'
	done
	run ! bash -c "{ echo pid 2147483646; echo cpus 0; } >'$E/target'"
	reads_back target none
}

@test "cpus alone is not the whole machine, but can be added to it" {
	new_event software config=page-faults
	refuses target ' cpus 0' 'Invalid argument' 'unset shell variable'
	echo cpus 0 >>"$E/target"
	reads_back target 'all cpus 0'
}
