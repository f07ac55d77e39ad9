// outer > middle > leaf, without frame pointers. Each NAME_return follows a call.
	.text
	.type leaf, %function
leaf:	.cfi_startproc
	nop
	ret
	.cfi_endproc
	.size leaf, . - leaf

	.type middle, %function
middle:	.cfi_startproc
	hint #25 // paciasp
	.cfi_negate_ra_state
	str x30, [sp, #-48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x30, -48
	bl leaf
middle_return:
	bl imported
	.cfi_endproc
	.size middle, . - middle

	.type outer, %function
outer:	.cfi_startproc
	.cfi_undefined x30
	bl middle
outer_return:
	nop
	.cfi_endproc
	.size outer, . - outer
