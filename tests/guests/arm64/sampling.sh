#!/bin/sh
. tests/guests/mounted.sh
. tests/guests/stacks.sh

new_event cpu target=none config=cycles/period=1000000/u regs_mask=x0,sp,pc
"$E/run" "$W/laps" 1 10000000
grep sym=go_round "$E/samples" >"$T/samples"
between 'a sample for each period' "$(wc -l <"$T/samples")" 39 40
equals 'pc is the ip' "$(values_of regs.pc "$T/samples")" "$(values_of ip "$T/samples")"
values_of regs.x0 "$T/samples" | head -n 2 | xargs >"$T/laps"
read -r first second <"$T/laps"
between "x0 is the loop's counter" $((first - second)) 499000 501000
refuses "POWER's registers are refused" regs_mask mmcr0 'Invalid argument.*mmcr0'
refuses 'and vg, without SVE' regs_mask vg 'vg'

check_stacks cycles
finish
