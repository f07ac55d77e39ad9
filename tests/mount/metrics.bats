#!/usr/bin/env bats
# `metrics`, and its way into Prometheus.

load helpers
load profiles

SEEK=syscalls:sys_enter_lseek
GROUP=54321
AS_EXPORTER=(setpriv --reuid=65534 --regid=65534 "--groups=$GROUP")

setup() {
	needs promtool
	make_scratch
	mount_pmufs -o metrics_group=$GROUP
}

# metric NAME LABEL: the values of the lines that have both.
metric() {
	grep "^$1{" "$P/metrics" | grep -F -- "$2" | awk '{ print $NF }'
}

is_valid() {
	promtool check metrics <"$P/metrics"
}

@test "every event and member has a counter, with losses and times beside it" {
	new_event tracepoint target=none config=$SEEK
	"$E/run" "$W/calls" 77
	contains "$(cat "$P/metrics")" "pmufs_events_total{pmu=\"tracepoint\",name=\"e1\",event=\"$SEEK\",target=\"pid "
	equal "$(metric pmufs_events_total '"e1"') $(metric pmufs_lost_samples_total '"e1"')" '77 0'
	equal "$(metric pmufs_time_running_seconds_total '"e1"' | tr -d . | sed 's/^0*//')" "$(status_of time_running)"
	new_event sets target=none "config=$SEEK,page-faults"
	"$E/run" "$W/calls" 5
	equal "$(metric pmufs_events_total 'set="e2"')" "$(values_of count <"$E/counts")"
	is_valid
}

@test "an event without a count exports none" {
	new_event software
	new_event software target=none config=page-faults
	equal "$(metric pmufs_readable '"e2"')" 0
	equal "$(metric pmufs_events_total '')" ''
	is_valid
}

@test "a counter never goes backwards" {
	new_event software config=cpu-clock
	for _ in {1..20}; do
		metric pmufs_events_total 'unit="nanoseconds"'
	done >values
	sort -cn values
	equal "$(wc -l <values)" 20
}

@test "a toggled event exports its histograms" {
	new_event tracepoint target=none config=$SEEK "toggle_on=$W/calls:marked" "toggle_off=$W/calls:marked%return"
	"$E/run" "$W/calls" 25
	equal "$(metric pmufs_window_events_bucket 'le="0"') $(metric pmufs_window_events_bucket 'le="1"')" '0 25'
	equal "$(metric pmufs_window_events_sum '') $(metric pmufs_window_duration_seconds_count '')" '25 25'
	equal "$(metric pmufs_window_duration_seconds_sum '' | tr -d . | sed 's/^0*//')" "$(values_of duration <"$E/windows" | total)"
	is_valid
}

@test "hostile names stay text in labels, and stay apart" {
	local name
	for name in 'a"} 1' 'b\n' $'c\xff' $'c\xfe' 'é#'; do
		mkdir "$P/software/$name"
		echo page-faults >"$P/software/$name/config"
	done
	new_event sets "config=cs/name='x\"y\\'/"
	is_valid
	equal "$(grep ^pmufs_events_total "$P/metrics" | sed 's/ [0-9]*$//' | sort -u | wc -l)" 6
	contains "$(cat "$P/metrics")" 'name="a\"} 1"'
	contains "$(cat "$P/metrics")" 'event="x\"y\\"'
}

@test "metrics_group lets that group read all of metrics, and nothing else" {
	new_event software config=page-faults
	contains "$("${AS_EXPORTER[@]}" cat "$P/metrics")" 'name="e1"'
	local path
	for path in "$E/count" "$E/config" "$P/users" "$P/pmus"; do
		run "${AS_EXPORTER[@]}" cat "$path"
		contains "$output" 'Permission denied'
	done
	run "${AS_EXPORTER[@]}" mkdir "$P/software/mine"
	contains "$output" 'Permission denied'
	run setpriv --reuid=65534 --regid=65534 --clear-groups cat "$P/metrics"
	contains "$output" 'Permission denied'
}

# serve PROGRAM ARGUMENT...: starts it on a free loopback port, and sets $ADDRESS.
serve() {
	start "${AS_EXPORTER[@]}" "$@" --web.listen-address=127.0.0.1:0 2>"$1.log"
	eventually find_address "$1.log"
}

find_address() {
	ADDRESS=$(grep -o -m1 'Listening on.* address=127\.0\.0\.1:[1-9][0-9]*' "$1") && ADDRESS=${ADDRESS##*=}
}

answers() {
	[ "$(promtool query instant -o json "http://$ADDRESS" "$1" | jq -r '.[].value[1]')" = "$2" ]
}

@test "Prometheus gives back the exact count, through node_exporter" {
	needs prometheus prometheus-node-exporter jq
	new_event tracepoint target=none config=$SEEK
	"$E/run" "$W/calls" 123457
	install -d -o 65534 textfiles data
	ln -s "$P/metrics" textfiles/pmufs.prom
	serve prometheus-node-exporter --collector.disable-defaults --collector.textfile \
		--collector.textfile.directory=textfiles
	sed "s/localhost:9100/$ADDRESS/; s/15s/200ms/" "$BATS_TEST_DIRNAME/../../examples/prometheus.yml" >prometheus.yml
	serve prometheus --config.file=prometheus.yml --storage.tsdb.path=data
	eventually answers 'pmufs_events_total{name="e1"}' 123457
	answers node_textfile_scrape_error 0
}
