# outer > middle > leaf. Each NAME_return follows a call.
	.abiversion 2
	.text
	.type leaf, @function
leaf:	.cfi_startproc
	nop
	blr
	.cfi_endproc
	.size leaf, . - leaf

	.type middle, @function
middle:	.cfi_startproc
	addis 2, 12, .TOC. - middle@ha
	addi 2, 2, .TOC. - middle@l
	.localentry middle, . - middle
	mflr 0
	std 0, 16(1)
	stdu 1, -48(1)
	.cfi_def_cfa_offset 48
	.cfi_offset lr, 16
	bl leaf
middle_return:
	nop
	.cfi_endproc
	.size middle, . - middle

	.type outer, @function
outer:	.cfi_startproc
	.cfi_undefined lr
	bl middle
outer_return:
	nop
	.cfi_endproc
	.size outer, . - outer
