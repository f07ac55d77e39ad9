#!/bin/sh
# The STATIC=1 build mounts with no library and no fusermount in reach.
. tests/guests/tap.sh

mv /lib /hidden
succeeds 'it mounts' "$BUILD/static/pmufs" /pmu
matches 'it answers' "$(cat /pmu/version)" '[0-9]+\.[0-9]+'
succeeds 'it unmounts' umount /pmu
mv /hidden /lib
finish
