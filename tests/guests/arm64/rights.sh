#!/bin/sh
# What an ordinary user gets from root's mount, at each setting of the kernel's.
MOUNT_OPTIONS=allow_other
. tests/guests/mounted.sh

mkdir -p /etc
echo 'user:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
echo 'user:x:1000:' >/etc/group
E=$PMU/cpu/mine

# as_user COMMANDS: they run in $E; what error holds afterwards is printed too.
as_user() {
	su user -c "mkdir -p $E && cd $E && { $1; }; cat error" 2>&1
}

at_level() {
	[ ! -d "$E" ] || rmdir "$E"
	put /proc/sys/kernel/perf_event_paranoid "$1"
}

at_level 3
matches "at Debian's 3, nothing" "$(as_user 'echo cycles >config')" 'paranoid at 2 or less \(it is 3\)'
at_level 2
between 'at 2, a command is counted' "$(as_user "echo cycles >config; ./run $W/laps 1 100000; cat count")" 400000 600000
equals 'in user mode' "$(status_of mode)" 'user only'
matches 'and not in the kernel' "$(as_user 'echo cycles:k >config')" 'paranoid at 1 or less \(it is 2\)'
at_level 1
between 'at 1, in the kernel too' "$(as_user "echo cycles >config; ./run $W/laps 1 100000; cat count")" 600000 100000000
equals 'with no warning' "$(status_of mode)$(status_of warning)" ''
matches 'but not the machine' "$(as_user 'echo all >target')" 'paranoid at 0 or less \(it is 1\)'
at_level 0
as_user 'echo cycles >config' >/dev/null
equals 'at 0, the machine' "$(status_of state) $(status_of target)" 'armed all'

profile="echo cycles/period=100000,call-graph=fp/k >config; ./run true; cat samples top folded"
at_level 1
put /proc/sys/kernel/kptr_restrict 0
matches 'kernel names are shown where kallsyms shows them' "$(as_user "$profile")" 'el0t_64_sync'
at_level 1
put /proc/sys/kernel/kptr_restrict 1
as_user "$profile" >"$T/hidden"
matches 'under kptr_restrict there are still samples' "$(cat "$T/hidden")" '^time='
equals 'but no kernel names' "$(grep el0t_64_sync "$T/hidden")" ''
E=''
new_event cpu target=none config=cycles/period=100000,call-graph=fp/k
"$E/run" true
matches 'root still gets them' "$(cat "$E/folded")" 'el0t_64_sync'

put /proc/sys/kernel/kptr_restrict 0
at_level 2
rm /etc/passwd /etc/group
finish
