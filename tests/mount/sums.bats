#!/usr/bin/env bats
# top, histogram and the stack files; the recipes are those of docs/profiles.md.

load helpers
load profiles

@test "recipe: system calls by process" {
	cp "$W/calls" "few$$"
	cp "$W/calls" "more$$"
	new_event tracepoint config=raw_syscalls:sys_enter,period=1 group_by=comm "filter=comm ~ \"*$$\""
	"./few$$" 100
	"./more$$" 350
	equal $(($(row "comm=more$$" | values_of weight) - $(row "comm=few$$" | values_of weight))) 250
	contains "$(head -1 "$E/top")" "comm=more$$"
}

@test "recipe: bytes read by process" {
	new_event tracepoint config=syscalls:sys_exit_read,period=1 'filter=ret > 0' group_by=comm weight=args.ret target=none
	"$E/run" "$W/chores" once reads twice reads reads
	contains "$(row comm=once)" 'weight=53000 '
	contains "$(row comm=twice)" 'weight=106000 '
	equal "$(row comm=twice | values_of samples)" 80
}

@test "recipe: sizes of reads" {
	new_event tracepoint target=none config=syscalls:sys_enter_read,period=1 weight=args.count 'filter=comm == "reader"'
	"$E/run" "$W/chores" reader reads
	equal "$(head -9 "$E/histogram" | cut -f2 | xargs)" '40 53000 100 5000 1325.000 100 5000 5000 5000'
	contains "$(status_of 64..127 "$E/histogram")" '30 #'
	contains "$(status_of 4096..8191 "$E/histogram")" '10 #'
}

@test "recipe: bytes allocated by stack" {
	[ "$(uname -m)" = x86_64 ] || skip 'names an x86 register'
	new_event uprobe target=none 'config=libc:malloc,period=1,call-graph=dwarf size=%di:u64' weight=args.size
	"$E/run" "$W/chores" allocations
	equal "$(weight_under 'main;perform;allocations;allocate_small;malloc')" 2000
	equal "$(weight_under 'main;perform;allocations;allocate_large;malloc')" 21000
}

@test "recipe: the slowest calls of a function" {
	new_event software target=none config=duration_time "toggle_on=libc:usleep" "toggle_off=libc:usleep%return"
	"$E/run" "$W/chores" naps
	equal "$(status_of number "$E/histogram")" 21
	equal "$(status_of sum "$E/histogram")" "$(cat "$E/count")"
	between "$(status_of max "$E/histogram")" 200000000 "$(status_of elapsed)"
	equal "$(values_of duration <"$E/windows" | sort -n | tail -1)" "$(status_of max "$E/histogram")"
	equal "$(cat "$E/top")" "weight=$(cat "$E/count") share=100.0 samples=21 comm=chores"
	equal "$(cat "$E/folded")" "chores $(cat "$E/count")"
}

@test "sums cover the whole run whatever buffer dropped, and status tells when they no longer do" {
	new_event tracepoint target=none config=syscalls:sys_enter_lseek,period=1,mmap-pages=1024 \
		buffer=64K group_by=args.fd weight=args.offset
	"$E/run" "$W/calls" 20000
	equal "$(cat "$E/top")" 'weight=199990000 share=100.0 samples=20000 args.fd=4294967295'
	equal "$(status_of number "$E/histogram")" 20000
	equal "$(weight_under calls)" 199990000
	equal "$(status_of warning)" ''
	local kept
	kept=$(grep -c ^time= "$E/snapshot")
	between "$kept" 100 2000
	equal "$(head -1 "$E/snapshot")" "# lost=$((20000 - kept))"
	put group_by comm
	equal "$(values_of samples <"$E/top")" "$kept"
	contains "$(status_of warning)" group_by
}

@test "a full table keeps its total in [other]" {
	new_event tracepoint target=none config=syscalls:sys_enter_lseek,period=1,mmap-pages=4096 group_by=args.offset
	"$E/run" "$W/calls" 80000
	equal "$(values_of weight <"$E/top" | total)" 80000
	grep -qF '[other]' "$E/top"
}

@test "an unknown field is refused with those that exist" {
	new_event tracepoint target=none config=syscalls:sys_enter_lseek,period=1 group_by=pid
	refuses group_by colour 'Invalid argument' colour comm args.offset
	refuses weight args.size 'Invalid argument' args.size args.offset
	refuses weight comm 'Invalid argument' comm
	equal "$(cat "$E/group_by")" pid
}

@test "a run that only counted has no profile" {
	new_event software target=none config=page-faults
	"$E/run" true
	local file
	for file in top histogram folded flamegraph.svg pprof perf.data json/top; do
		unreadable "$file" 'No data' period=
	done
}

@test "go tool pprof reads the run's stacks" {
	needs go
	new_event software target=none config=page-faults,period=1,call-graph=fp
	"$E/run" "$W/chores" faults
	go tool pprof -top -nodefraction=0 "$E/pprof" >report
	contains "$(cat report)" " of $(cat "$E/count") total"
	equal "$(awk '$NF == "faults" { print $4 }' report)" "$(weight_under faults)"
	between "$(weight_under 'main;perform;faults;touch')" 50 55
}

@test "hostile names of threads and functions stay text in every format" {
	needs jq python3 go perf
	local thread=$'a;<b>"\' &\n\xff\\' word='a;<b>"'\''\x20&\x0a\xff\x5c'
	objcopy --redefine-sym 'touch=</text><script>;"x' "$W/chores" app
	new_event software target=none config=page-faults,period=1,call-graph=fp 'group_by=comm sym'
	"$E/run" ./app "$thread" faults
	between "$(row "comm=$word" | row 'sym=</text><script>;"x' - | values_of weight)" 50 55
	equal "$(wc -l <"$E/snapshot")" "$(cat "$E/count")"
	equal "$(jq -s length "$E/json/snapshot")" "$(cat "$E/count")"
	jq -se 'any(.comm | startswith("a;<b>\"'\'' &\n"))' "$E/json/top"
	equal "$(awk '{ print $NF }' "$E/folded" | total)" "$(cat "$E/count")"
	grep -q '^a\\x3b<b>[^;]*;.*;faults;</text><script>\\x3b"x 5[0-5]$' "$E/folded"
	python3 - "$E/flamegraph.svg" <<-'END'
		import sys, xml.etree.ElementTree as tree
		nodes = list(tree.parse(sys.argv[1]).iter())
		assert sum(node.tag.endswith('script') for node in nodes) == 1
		for name in '</text><script>;"x', 'a;<b>"':
		    assert any(name in (node.text or '') for node in nodes), name
	END
	go tool pprof -raw "$E/pprof" | grep -qF '</text><script>;"x'
	perf script -i "$E/perf.data" -F comm | grep -qaF 'a;<b>"'
	cat "$E"/{top,snapshot,folded,json/top,json/snapshot} | iconv -f UTF-8 -t UTF-8 >/dev/null
}
