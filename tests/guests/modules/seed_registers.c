/*
 * QEMU leaves POWER's sampled-instruction registers at zero, where a test cannot tell one from
 * another. While this module is loaded, every sample finds a different value in each.
 */
#include <asm/cputable.h>
#include <asm/reg.h>
#include <linux/kprobes.h>
#include <linux/module.h>

static void seed(void *unused)
{
	mtspr(SPRN_SIAR, 0x51a40000);
	mtspr(SPRN_SDAR, 0x5da40000);
	mtspr(SPRN_SIER, 0x51e100000000);
	if (cpu_has_feature(CPU_FTR_ARCH_31)) {
		mtspr(SPRN_SIER2, 0x51e42222);
		mtspr(SPRN_SIER3, 0x51e43333);
	}
}

static int seed_again(struct kprobe *probe, struct pt_regs *registers)
{
	seed(NULL);
	return 0;
}

/* The driver clears some of them whenever it stops the PMU, so seeding once would not last. */
static struct kprobe before_each_sample = {
	.symbol_name = "perf_output_sample",
	.pre_handler = seed_again,
};

static int __init seed_registers_init(void)
{
	/* The first sample's SIER is read on entry to the interrupt, before the probe has run. */
	on_each_cpu(seed, NULL, true);
	return register_kprobe(&before_each_sample);
}

/* POWER9's driver takes a sample for the kernel's unless SIER says otherwise. */
static void claim_user_mode(void *unused)
{
	mtspr(SPRN_SIER, SIER_SIPR);
}

static void __exit seed_registers_exit(void)
{
	unregister_kprobe(&before_each_sample);
	on_each_cpu(claim_user_mode, NULL, true);
}

module_init(seed_registers_init);
module_exit(seed_registers_exit);
MODULE_DESCRIPTION("Known values in POWER's sampled-instruction registers");
/* The kernel lends the functions used here only to modules that say this. */
MODULE_LICENSE("GPL");
