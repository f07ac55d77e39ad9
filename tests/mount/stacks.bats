#!/usr/bin/env bats
# Stacks and the names in them.

load helpers
load profiles

new_profile() {
	new_event software target=none "config=cpu-clock,freq=999${1:-}"
}

shows_the_shares() {
	between "$(percent_under 'main;heavy;burn')" 65 85 || fail "$(cat "$E/folded")"
	between "$(percent_under 'main;light;burn')" 15 35
}

@test "75% and 25% under two callers, as perf report finds too" {
	needs perf
	new_profile
	perf record -q -N -e cpu-clock -F 999 -g -o perf.data "$E/run" "$W/shares" 800
	shows_the_shares
	contains "$(head -1 "$E/top")" ' sym=burn'
	local caller ours theirs
	for caller in heavy light; do
		ours=$(weight_under "$caller")
		theirs=$(perf report --stdio --no-children -g folded,0,caller,period --comms shares |
			awk -v caller=";$caller;" 'index($2, caller) { print $1 }' | total)
		between "$ours" $((theirs * 85 / 100)) $((theirs * 115 / 100))
	done
}

@test "without frame pointers, dwarf finds the callers that fp misses" {
	new_profile ,call-graph=dwarf
	"$E/run" "$W/shares_frameless" 400
	shows_the_shares
	equal "$(status_of lost)" 0
	[ "$(uname -m)" = x86_64 ] || return 0
	new_profile
	"$E/run" "$W/shares_frameless" 100
	equal "$(weight_under heavy)" 0
	contains "$(head -1 "$E/top")" ' sym=burn'
}

@test "C++ names are demangled" {
	needs c++
	c++ -x c++ -o garden - <<-'END'
		namespace garden {
		template <class T> struct bed {
			void operator()(T n) { for (volatile T i = 0; i < n; i = i + 1); }
		};
		void water(int n) { bed<long>()(n); }
		}
		int main() { garden::water(100000000); }
	END
	new_profile
	"$E/run" ./garden
	between "$(percent_under 'main;garden::water;garden::bed<long>::operator()')" 60 100
}

@test "node's compiled functions are named from its map" {
	needs node
	new_profile
	"$E/run" node --perf-basic-prof --no-turbo-inlining -e '
		function churn(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
		for (let i = 0; i < 1000; i++) churn(100000);
		console.log(process.pid);' >pid
	cp "$E/top" top
	rm "/tmp/perf-$(cat pid).map"
	grep -q 'sym=.*[*~^]churn' top || fail "$(head top)"
}

@test "a process that ran before the event keeps its names, though its file was deleted" {
	cp "$W/shares" gone
	hold ./gone 400 wait
	rm gone
	new_event software "target=$PID" config=cpu-clock,freq=999
	release
	shows_the_shares
	between "$(percent_under gone)" 100 100
}

@test "the whole machine's profile names a process that ran before it and has exited" {
	cp "$W/shares" "early$$"
	hold "./early$$" 400 wait
	new_event software config=cpu-clock,freq=999
	release
	put enable 0
	grep "^early$$;" "$E/folded" >own
	between "$(percent_under 'main;heavy;burn' own)" 65 85
}

@test "a replaced binary never lends its names to the one before it" {
	cp "$W/shares" app
	objcopy --redefine-sym burn=impostor app next
	new_profile
	"$E/run" sh -c './app 200 && mv next app && ./app 200 && rm app'
	between "$(percent_under burn)" 35 60
	between "$(percent_under impostor)" 35 60
}

@test "a binary that exists only inside a container is named" {
	mkdir inside
	new_profile
	# shellcheck disable=SC2016 # for the inner shell
	"$E/run" unshare --mount --pid --fork sh -c \
		'mount -t tmpfs none inside && cp "$0" inside/app && inside/app 400' "$W/shares"
	[ ! -e inside/app ]
	shows_the_shares
}

@test "a library loaded late, stripped, with its debug file beside it, under a fixed-address program" {
	needs cc
	cc -shared -fPIC -Dmain=entry -o late.so "$BATS_TEST_DIRNAME/../workloads/shares.c"
	objcopy --only-keep-debug late.so late.debug
	objcopy --strip-all --add-gnu-debuglink=late.debug late.so
	cc -x c -no-pie -o loader - -ldl <<-'END'
		#include <dlfcn.h>
		int main(int argc, char **argv) {
			return ((int (*)(int, char **))dlsym(dlopen("./late.so", RTLD_NOW), "entry"))(argc, argv);
		}
	END
	new_profile
	"$E/run" ./loader 300
	between "$(percent_under 'main;entry;heavy;burn')" 65 85
}

@test "a stripped or damaged binary costs only its own names" {
	strip -o stripped "$W/shares"
	# Cuts off the section headers, which the kernel does not need.
	head -c -1000 "$W/shares" >truncated
	chmod +x truncated
	local program
	for program in stripped truncated; do
		new_profile
		"$E/run" "./$program" 100
		contains "$(head -1 "$E/top")" " sym=$program+0x"
		grep -q "^$program;.*libc" "$E/folded"
	done
}

@test "kernel frames follow the user's, and are named as kallsyms names them" {
	new_event tracepoint target=none config=sched:sched_switch,period=1,call-graph=dwarf
	"$E/run" "$W/chores" naps
	grep -q ';main;perform;naps;long_nap;.*;do_nanosleep;schedule' "$E/folded" || fail "$(cat "$E/folded")"
	put fields 'ip sym'
	local ip sym
	read -r ip sym < <(head -1 "$E/snapshot")
	sym=${sym#sym=}
	grep -qi "^$(printf %016x $((${ip#ip=} - ${sym#*+}))) t ${sym%+*}\$" /proc/kallsyms
}

@test "off-cpu weighs each sleep by its length" {
	new_event software target=none config=off-cpu,period=1,call-graph=dwarf
	"$E/run" "$W/chores" naps
	between "$(weight_under 'naps;long_nap')" 190000000 20000000000
	between "$(weight_under 'naps;short_nap')" 10000000 20000000000
	equal "$(values_of period <"$E/snapshot" | total)" "$(cat "$E/count")"
	between "$(cat "$E/count")" 0 "$(status_of elapsed)"
	put fields stack
	equal "$(grep -c ';long_nap;' "$E/snapshot")" 1
	between "$(grep -c ';short_nap;' "$E/snapshot")" 15 20
}

@test "off-cpu follows a running process, and has stacks without being asked" {
	hold "$W/chores" await naps
	new_event software "target=$PID" config=off-cpu
	release
	between "$(weight_under do_nanosleep)" 200000000 "$(status_of elapsed)"
}

@test "a pause counts a sleep up to then, on the whole machine too" {
	cp "$W/chores" "idle$$"
	new_event software config=off-cpu group_by=comm
	hold "./idle$$" await
	eventually grep -q '^State:.S' "/proc/$PID/status"
	sleep 0.1
	put enable 0
	between "$(row "comm=idle$$" | values_of weight)" 100000000 "$(status_of elapsed)"
}

@test "toggled off-cpu has only the sleeps inside windows" {
	new_event software target=none config=off-cpu,period=1,call-graph=dwarf \
		"toggle_on=$W/chores:long_nap" "toggle_off=$W/chores:long_nap%return"
	"$E/run" "$W/chores" naps
	equal "$(weight_under short_nap)" 0
	between "$(weight_under long_nap)" 190000000 "$(values_of duration <"$E/windows")"
	equal "$(cat "$E/count")" "$(weight_under chores)"
	equal "$(cat "$E/count")" "$(values_of count <"$E/windows")"
}

@test "a breakpoint names a variable of a running process" {
	[ -d "$P/breakpoint" ] || skip 'needs breakpoints'
	hold "$W/chores" await stores
	new_event breakpoint "target=$PID"
	refuses config "mem:$W/chores:taly:w" 'No such file' taly
	put config "mem:$W/chores:tally:w,period=1"
	release
	equal "$(cat "$E/count")" 123
	equal "$(cat "$E/top")" 'weight=123 share=100.0 samples=123 sym=stores'
}

# watch_kernel SYMBOL
watch_kernel() {
	local address
	address=$(awk -v name="$1" '$3 == name { print $1 }' /proc/kallsyms)
	[[ -d $P/breakpoint && -n $address ]] || skip "needs breakpoints, and $1 in kallsyms"
	needs perf
	perf stat -o /dev/null -e "mem:0x$address/1:w" true || skip 'this kernel refuses breakpoints on its own addresses'
	new_event breakpoint target=none "config=mem:$1/1:w"
	"$E/run" sh -c '/bin/true; /bin/true; /bin/true; :'
	equal "$(status_of perf_event-attr.bp_addr)" "$(printf %u "0x$address")"
}

@test "a breakpoint finds the address of a kernel symbol" {
	watch_kernel __start_rodata
}

@test "a breakpoint counts the writes to a variable of the kernel" {
	watch_kernel total_forks
	equal "$(cat "$E/count")" 3
}
