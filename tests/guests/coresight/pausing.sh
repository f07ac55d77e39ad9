#!/bin/sh
# Toggles of a trace, which the kernel carries out through aux_action.
. tests/guests/mounted.sh

# The shell's own umask and cd are the triggers. The kernel keeps a trace's pause for each CPU.
trace_marks() {
	taskset 1 "$E/run" sh -c "exec >/sys/bus/event_source/devices/arm_spe_0/mark
		echo a; umask 0; echo b; cd /; echo c; umask 0; echo d; cd /; echo e"
	xargs <"$E/aux"
}

insmod /modules/fake_spe.ko
eventually test -e $PMU/arm_spe_0/info
new_event arm_spe_0 target=none config=arm_spe_0//
equals 'without toggles, all is traced' "$(trace_marks)" 'a b c d e'
set_up toggle_on=syscalls:sys_enter_umask
equals 'toggle_on starts the trace' "$(trace_marks)" 'b c d e'
set_up toggle_off=syscalls:sys_enter_chdir
equals 'with toggle_off, only the windows are traced' "$(trace_marks)" 'b d'
fails 'the kernel does not report them' 'No data' cat "$E/windows"
set_up toggle_on=
equals 'toggle_off alone ends it' "$(trace_marks)" 'a b'

set_up toggle_off=
"$E/run" sh -c 'echo ! >/sys/bus/event_source/devices/arm_spe_0/mark'
equals 'collisions are counted' "$(status_of aux_collisions)" 1
rmdir "$E"
succeeds 'the tracer is let go' eventually rmmod fake_spe
finish
