#!/bin/sh
# Runs last in every guest. Its report is also how the host knows that the guest got to the end.
. tests/guests/tap.sh

equals 'the kernel logged no warning' "$(dmesg | grep -E -A25 'WARNING: CPU|BUG:|Oops')" ''
equals 'nothing is left mounted' "$(grep fuse.pmufs /proc/mounts)" ''
finish
