#!/bin/sh
. tests/guests/mounted.sh
. tests/guests/stacks.sh

# The distinct values of a register in the run's samples.
sampled() {
	values_of "regs.$1" "$E/samples" | sort -u | xargs
}

sample_laps() {
	"$E/run" "$W/laps" 1 2000000
}

new_event cpu target=none config=0x1001e regs_mask=mmcr1
sample_laps
equals 'a raw event is read back from MMCR1' "$(sampled mmcr1)" 0x1e000000

matches 'the example shows it too' "$(examples/power-registers.sh 0x1001e "$W/laps" 1 2000000)" ' regs.mmcr1=0x1e000000 '

all='sier mmcra mmcr0 mmcr1 mmcr2 pmc1 pmc2 pmc3 pmc4 pmc5 pmc6 sdar siar'
[ "$GUEST" = power9 ] || all=$(echo "$all" | sed 's/mmcr2/& mmcr3 sier2 sier3/')
new_event cpu target=none config=r10002/period=1000000/u regs_mask=pmu
equals 'pmu is all that this CPU has' "$(tr , ' ' <"$E/regs_mask")" "$all"
matches 'info lists them' "$(status_of registers $PMU/cpu/info)" "$(echo "$all" | sed 's/ /./g')"
insmod /modules/seed_registers.ko
sample_laps
rmmod seed_registers
between 'a sample for each period' "$(status_of samples)" 7 9
equals 'each has them all' "$(tail -n 1 "$E/samples" | grep -o 'regs\.[a-z0-9]*' | cut -d . -f 2 | xargs)" "$all"
equals siar "$(sampled siar)" 0x51a40000
equals sdar "$(sampled sdar)" 0x5da40000
equals sier "$(sampled sier)" 0x51e100000000
equals mmcr1 "$(sampled mmcr1)" 0x2000000
matches 'mmcr0 shows the counters frozen by the overflow' "$(sampled mmcr0)" '^0x8[0-9a-f]{7}$'
matches 'mmcr2 keeps PMC1 out of the kernel' "$(sampled mmcr2)" '^0x[89a-f][0-9a-f]{15}$'
matches 'mmcra has the mode for SDAR' "$(sampled mmcra)" '^0x8[02]000000000$'
if [ "$GUEST" = power10 ]; then
	equals sier2 "$(sampled sier2)" 0x51e42222
	equals sier3 "$(sampled sier3)" 0x51e43333
	set_up config=r200000010002/period=1000000/u
	sample_laps
	equals mmcr3 "$(sampled mmcr3)" 0x2000000000000
else
	refuses 'a register that POWER9 lacks is refused' regs_mask mmcr3 'not supported.*cannot sample mmcr3'
	refuses 'also as a mask' regs_mask 0x7fff80100000000 'mmcr3'
fi

# A counter overflows at 2^31. QEMU's PMC6 never does, but it runs whenever PMC5 does.
for event in 1:r10002 2:r20002 3:r30002 4:r40002 5:r500fa; do
	set_up "config=${event#*:}/period=1000000/u"
	sample_laps
	equals "${event#*:} counts in pmc${event%:*}" \
		"$(tail -n 1 "$E/samples" | grep -Eo 'pmc[1-5]=0x800[0-9a-f]{5}' | cut -d = -f 1)" "pmc${event%:*}"
done
between 'pmc6 moves' "$(sampled pmc6 | wc -w)" 2 100

new_event cpu target=none config=instructions/period=1000000/u regs_mask=nip,r1
sample_laps
between 'nip is in the loop' "$(grep sym=go_round "$E/samples" | values_of regs.nip | sort -u | wc -l)" 1 2

new_event software config=cpu-clock
for register in mmcr1 sier pmu; do
	refuses "$register is refused on a software event" regs_mask $register 'not supported.*would be junk'
done
refuses 'a misspelt register is refused' regs_mask mmcr 'Invalid argument.*mmcr[0-2a]'

check_stacks instructions
finish
