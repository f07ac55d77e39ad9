#!/bin/sh
# container-opens.sh CGROUP COMMAND...: the files that a cgroup's processes open while a command runs.
# Like: bpftrace -e 'tracepoint:syscalls:sys_enter_openat /cgroup == cgroupid("CGROUP")/ { printf("%s\n", str(args->filename)); }'
set -eu
P=${PMU:-/pmu}
pmu=tracepoint event=syscalls:sys_enter_openat,period=1 name=args.__filename_val

# Recent kernels put the name in the tracepoint. On older ones, a kprobe fetches it.
if [ -d "$P/kprobe" ]; then
	# shellcheck disable=SC2016 # $arg2 is the kernel's
	pmu=kprobe event='do_sys_openat2,period=1 filename=+0($arg2):ustring' name=args.filename
fi
E=$P/$pmu/opens-$$
mkdir "$E"
echo "pid $$" >"$E/lifetime"
echo "cgroup $1" >"$E/target"
echo "$event" >"$E/config"
echo "time pid comm $name" >"$E/fields"
shift

cat "$E/samples" &
"$@"
echo 0 >"$E/enable"
wait
