#!/bin/sh
# Kernels differ in whether a thread's exit is traced before or after its events are taken away.
. tests/guests/mounted.sh

CALL=syscalls:sys_enter_lseek

new_event tracepoint target=none config=$CALL "toggle_on=$CALL if offset == 4"
"$E/run" "$W/calls" 10
equals 'a lone toggle_on counts up to the exit' "$(cat "$E/count")" 6
set_up toggle_off=syscalls:sys_enter_getpgid
"$E/run" "$W/calls" 10
equals 'so does a window that is left open' "$(cat "$E/count") $(status_of windows_unclosed)" '6 1'
finish
