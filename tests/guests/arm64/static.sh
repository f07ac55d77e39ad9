#!/bin/sh
# The STATIC=1 build works with no library and no fusermount in reach.
. tests/guests/tap.sh
E=/pmu/cpu/loop

mv /lib /hidden
succeeds 'it mounts' "$BUILD/static/pmufs" /pmu
mkdir $E
succeeds 'it takes an event' put $E/config instructions:u
succeeds 'it runs a command' $E/run true
between 'it counts' "$(cat $E/count)" 1000 1000000
put $E/config cycles/period=100000/
$E/run true
matches 'it samples' "$(cat $E/samples)" '^time=.* comm=true '
fails 'it refuses what needs a library' 'not supported' put $E/config cycles/call-graph=dwarf/
matches 'and names the library' "$(cat $E/error)" libdw
succeeds 'it unmounts' umount /pmu
mv /hidden /lib
finish
