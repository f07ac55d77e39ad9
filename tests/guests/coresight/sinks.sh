#!/bin/sh
. tests/guests/mounted.sh
etm=/sys/bus/event_source/devices/cs_etm

# traced KEY: the distinct values that the drivers reported in a fresh run.
traced() {
	"$E/run" uname >/dev/null
	values_of "$1" "$E/aux" | sort -u | xargs
}

equals 'info lists the sinks' "$(status_of sinks /pmu/cs_etm/info)" 20010000.etf,20070000.etr,20090000.etb
equals 'and the configurations' "$(status_of configurations /pmu/cs_etm/info)" autofdo

E=/pmu/cs_etm/ev0
mkdir $E
echo sink=20070000.etr >/pmu/cs_etm/ev0/drv_config
echo cs_etm//u >$E/config
equals 'a trace is armed on the whole machine' "$(status_of state) $(status_of target)" 'armed all'
equals 'run takes it over' "$(traced sink)" 20070000.etr
equals 'status has the sink' "$(status_of sink)" 20070000.etr
equals 'and what it became' "$(status_of perf_event-attr.config2)" $(($(cat $etm/sinks/20070000.etr)))
equals 'aux_bytes is the length of aux' "$(status_of aux_bytes)" "$(wc -c <$E/aux)"
fails 'a trace has no count' 'No data' cat $E/count

for setting in sink=20010000.etf @sink=20010000.etf @20010000.etf; do
	new_event cs_etm target=none config=cs_etm//u drv_config=$setting
	equals "drv_config takes $setting" "$(traced sink)" 20010000.etf
done
for setting in @sink=20010000.etf @20010000.etf; do
	new_event cs_etm target=none config=cs_etm/$setting/u
	equals "config takes $setting" "$(traced sink)" 20010000.etf
done
new_event cs_etm target=none config=cs_etm//u
equals "without one, the kernel's default" "$(traced sink)" 20070000.etr

set_up 'drv_config=autofdo preset=3'
equals 'a configuration reaches the driver' "$(traced configid)" "$(values_of configid $etm/events/autofdo)"
equals 'with its preset' $(($(traced config) & 15)) 3
equals 'status names it' "$(status_of configuration)" autofdo
set_up 'drv_config=cycacc timestamp=0 contextid=0'
equals 'format fields reach it too' "$(traced config)" 0x1000

refuses 'an unknown sink is refused with the list' drv_config sink=20080000.etr '20080000.etr.*20010000.etf, 20070000.etr, 20090000.etb'
refuses 'an unreachable sink is refused' drv_config sink=20090000.etb 'cannot reach the sink 20090000.etb'
refuses 'a key that the driver lacks is refused' drv_config speed=9 'speed'
refuses 'a preset needs a configuration' drv_config preset=1 'preset.*configuration'
equals 'and the event is as it was' "$(values_of config "$E/aux" | sort -u)" 0x1000
new_event cs_etm config=cs_etm//u
refuses 'an unreachable sink is refused when armed' drv_config sink=20090000.etb 'cannot reach the sink 20090000.etb'
equals 'and the trace goes on' "$(status_of state)" armed

# One command runs inside the other, so both events are open at once.
new_event cs_etm target=none config=cs_etm/@20010000.etf/u
keep_event
new_event cs_etm target=none config=cs_etm/@20070000.etr/u
mkfifo "$T/go"
"$KEPT/run" sh -c "read -r _ <$T/go" &
"$E/run" sh -c "echo >$T/go"
wait
equals 'two events have two sinks' "$(cat "$KEPT/aux" "$E/aux" | values_of sink | uniq | xargs)" '20010000.etf 20070000.etr'

put "$KEPT/target" all
refuses 'EBUSY names the holder' target "pid $$" "busy.*held by pid [0-9]+ \(pmufs, .*${KEPT##*/}\)"
rmdir "$KEPT"
mkdir "$T/other"
pmufs "$T/other"
mkdir "$T/other/cs_etm/theirs"
put "$T/other/cs_etm/theirs/config" cs_etm//u
holder=$(values_of pid "$T/other/cs_etm/users")
refuses 'also another process' target "pid $$" "busy.*held by pid $holder \(pmufs\)"
matches 'whose events users describes without fdinfo' "$(cat /pmu/cs_etm/users)" "^pid=$holder comm=pmufs pmu=cs_etm fds=2 type=$(cat $etm/type) "
umount "$T/other"
finish
