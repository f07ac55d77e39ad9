#!/bin/sh
# Address filters and the AUX ring.
. tests/guests/mounted.sh
trouble=/sys/module/fake_coresight/parameters

# The filters that the driver had when the command ended.
last_filters() {
	"$E/run" "$W/laps" 1 1
	tail -n 1 "$E/aux" | sed 's/.* filters=//'
}

kernel_address() {
	awk -v name="$1" '$3 == name { print "0x" $1 }' /proc/kallsyms
}

has_traced() {
	[ "$(status_of aux_bytes)" -gt "$1" ]
}

put /proc/sys/kernel/randomize_va_space 0
new_event uprobe target=none "config=$W/laps:inside,period=1"
"$E/run" "$W/laps" 1 1
inside=$(values_of ip "$E/samples")
new_event cs_etm target=none config=cs_etm//u "filter=filter inside @ $W/laps"
matches 'a function becomes its range in the process' "$(last_filters)" "^1 range=$inside-0x"
matches 'status has what the kernel was given' "$(status_of address_filters)" "^filter 0x[0-9a-f]+/0x[0-9a-f]+@$W/laps$"
offset=$(status_of address_filters | sed 's/filter \(0x[0-9a-f]*\).*/\1/')
set_up "filter=filter $offset/0x10@$W/laps"
equals 'so do an offset and a size' "$(last_filters)" "1 range=$inside-$(printf 0x%x $((inside + 16)))"
set_up "filter=start inside @ $W/laps, stop outside @ $W/laps"
matches 'start and stop reach the driver' "$(last_filters)" "^2 start=$inside stop=0x[0-9a-f]{12}$"
put /proc/sys/kernel/randomize_va_space 2
set_up config=cs_etm//k 'filter=filter vfs_read'
matches "and the kernel's functions" "$(last_filters)" "^1 range=$(kernel_address vfs_read)-0x"

refuses 'too many filters are refused' filter "$(seq 9 | sed 's|.*|filter 0x&000/16|' | xargs)" '9.*8|8.*9'
refuses 'mixed ones too' filter 'filter 0x1000/16, start 0x2000' 'range.*start|start.*range'
refuses 'and a missing file' filter 'filter main @ /bin/none' 'No such file.*/bin/none'
refuses 'and an unknown function' filter "filter insid @ $W/laps" 'insid.*inside'
new_event cs_etm config=cs_etm//u
refuses 'and a file on the whole machine' filter "filter main @ $W/laps" 'not supported.*only to processes'
refuses 'this driver cannot be toggled' toggle_on syscalls:sys_enter_chdir 'not supported.*driver that can pause'
refuses 'a trace has no registers' regs_mask pc 'not supported.*no samples'

new_event cs_etm target=none config=cs_etm//u
put $trouble/busy 1
"$E/run" uname >/dev/null
put $trouble/busy 0
matches 'a busy sink is a warning' "$(status_of warning)" 'holds the sink'

set_up config=cs_etm/aux-size=16K/u
mkfifo "$T/go"
"$E/run" sh -c "while read -r _; do :; done <$T/go" &
exec 7>"$T/go"
equals 'aux-size= sizes the ring' "$(status_of aux_size)" 16384
put $trouble/padding 20000
is_truncated() {
	echo >&7
	[ "$(status_of aux_truncated)" -gt 0 ]
}
succeeds 'truncation is counted' eventually is_truncated
put $trouble/padding 0
matches 'and is a warning' "$(status_of warning)" 'raise aux-size='
traces_again() {
	before=$(status_of aux_bytes)
	echo >&7
	has_traced "$before"
}
sleep 1
succeeds 'and the trace goes on' eventually traces_again
exec 7>&-
wait
matches 'to its end' "$(tail -n 1 "$E/aux")" 'sink=20070000.etr .* filters=0$'

new_event cs_etm target=none config=cs_etm/snapshot,aux-size=16K/u
put $trouble/padding 5000
"$E/run" taskset 1 sh -c 'for i in 1 2 3 4 5 6; do sleep 0.01; done'
put $trouble/padding 0
between 'snapshot keeps a ring for each CPU' "$(wc -c <"$E/aux")" 16384 32768
equals 'and overwrites, not truncates' "$(status_of aux_truncated)" 0
equals 'ending with the newest' "$(tail -n 5001 "$E/aux" | head -n 1 | cut -d ' ' -f 1)" sink=20070000.etr

rmdir "$E"
cd "$T" || exit
succeeds 'the example runs' "$CHECKOUT/examples/coresight-trace.sh" 20010000.etf uname
matches 'and gets a trace' "$tap_output" '^aux_bytes:.[1-9]'
matches 'into perf.data' "$(strings perf.data)" 'sink=20010000.etf cpu='
hand_over perf.data cs_etm.data
finish
