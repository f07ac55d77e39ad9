# shellcheck shell=sh

# check_stacks EVENT: go_round() is a leaf, so its caller is in the link register alone.
check_stacks() {
	for method in fp dwarf; do
		new_event cpu target=none "config=$1/period=1000000,call-graph=$method/u"
		"$E/run" "$W/laps" 1 5000000
		equals "call-graph=$method gives whole stacks" \
			"$(sed -n 's/.*;\(main;.*go_round\) .*/\1/p' "$E/folded" | sort | xargs)" \
			'main;inside;go_round main;outside;go_round'
	done
}
