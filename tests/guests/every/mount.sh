#!/bin/sh
. tests/guests/tap.sh

directory=$(mktemp -d)
succeeds 'the mount helper mounts pmufs' tools/mount.pmufs none "$directory" -o rw,_netdev
matches 'it answers' "$(cat "$directory/version")" '[0-9]+\.[0-9]+'
succeeds 'it unmounts' umount "$directory"
rmdir "$directory"
finish
