#include "spec/registers.h"

#include "base/memory.h"
#include "spec/names.h"
#include "spec/scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <strings.h>
#include <sys/auxv.h>

#define NAME_SEPARATORS "|" SEPARATORS
#define BIT(n) (UINT64_C(1) << (n))
#define BITS(first, last) ((UINT64_MAX >> (63 - (last))) & ~(BIT(first) - 1))

#if defined(__x86_64__)
#define ARCH_HERE ARCH_X86_64
#elif defined(__aarch64__)
#define ARCH_HERE ARCH_ARM64
#elif defined(__powerpc64__)
#define ARCH_HERE ARCH_POWERPC
#else
#define ARCH_HERE ARCH_OTHER
#endif

#define ARM64_HAS_SVE BIT(22)	/* in AT_HWCAP */
#define POWER8_OR_LATER BIT(31) /* in AT_HWCAP2, as the two below */
#define POWER9_OR_LATER BIT(23)
#define POWER10_OR_LATER BIT(18)

enum {
	REGISTER_BITS = 64,
	X86_XMM0 = 32,
	ARM64_VG = 46,
	POWER_SIER = 43,
	POWER_MMCRA = 44,
};

#define XMM(n) "xmm" #n "_lo", "xmm" #n "_hi"
#define TEN(prefix)                                                                         \
	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
		prefix "7", prefix "8", prefix "9"

static const char *const x86_names[REGISTER_BITS] = {
	"ax",	 "bx",	  "cx",	   "dx",    "si",
	"di",	 "bp",	  "sp",	   "ip",    "flags",
	"cs",	 "ss",	  "ds",	   "es",    "fs",
	"gs",	 "r8",	  "r9",	   "r10",   "r11",
	"r12",	 "r13",	  "r14",   "r15",   [X86_XMM0] = XMM(0),
	XMM(1),	 XMM(2),  XMM(3),  XMM(4),  XMM(5),
	XMM(6),	 XMM(7),  XMM(8),  XMM(9),  XMM(10),
	XMM(11), XMM(12), XMM(13), XMM(14), XMM(15)
};
static const char *const arm64_names[REGISTER_BITS] = { TEN("x"), TEN("x1"), TEN("x2"),	       "lr",
							"sp",	  "pc",	     [ARM64_VG] = "vg" };
static const char *const powerpc_names[REGISTER_BITS] = {
	TEN("r"), TEN("r1"), TEN("r2"), "r30",	 "r31",	  "nip",   "msr",   "orig_r3",
	"ctr",	  "link",    "xer",	"ccr",	 "softe", "trap",  "dar",   "dsisr",
	"sier",	  "mmcra",   "mmcr0",	"mmcr1", "mmcr2", "mmcr3", "sier2", "sier3",
	"pmc1",	  "pmc2",    "pmc3",	"pmc4",	 "pmc5",  "pmc6",  "sdar",  "siar"
};

static const struct architecture_facts {
	const char *const *names;
	uint64_t general;
	unsigned int stack;
} facts[] = {
	[ARCH_OTHER] = { NULL, 0, 0 },
	/* A 64-bit kernel refuses ds, es, fs and gs. */
	[ARCH_X86_64] = { x86_names, BITS(0, 11) | BITS(16, 23), 7 },
	[ARCH_ARM64] = { arm64_names, BITS(0, 32), 31 },
	[ARCH_POWERPC] = { powerpc_names, BITS(0, 42), 1 },
};

static const struct synonym {
	enum architecture architecture;
	const char *written, *name;
} synonyms[] = {
	{ ARCH_X86_64, "pc", "ip" },   { ARCH_ARM64, "x30", "lr" },
	{ ARCH_ARM64, "fp", "x29" },   { ARCH_ARM64, "ip", "pc" },
	{ ARCH_POWERPC, "sp", "r1" },  { ARCH_POWERPC, "lr", "link" },
	{ ARCH_POWERPC, "pc", "nip" }, { ARCH_POWERPC, "ip", "nip" },
	{ ARCH_POWERPC, "cr", "ccr" },
};

static uint64_t power_pmu_registers(uint64_t hwcap2)
{
	if (hwcap2 & POWER10_OR_LATER)
		return BITS(POWER_SIER, 58);
	if (hwcap2 & POWER9_OR_LATER)
		return BITS(POWER_SIER, 58) & ~BITS(48, 50); /* mmcr3, sier2, sier3 */
	return BIT(POWER_MMCRA) | (hwcap2 & POWER8_OR_LATER ? BIT(POWER_SIER) : 0);
}

struct register_set registers_of(enum architecture architecture, uint64_t hwcap, uint64_t hwcap2)
{
	struct register_set set = { architecture, facts[architecture].general, 0 };

	if (architecture == ARCH_X86_64)
		set.pmu_only = BITS(X86_XMM0, 63);
	else if (architecture == ARCH_ARM64 && (hwcap & ARM64_HAS_SVE))
		set.pmu_only = BIT(ARM64_VG);
	else if (architecture == ARCH_POWERPC)
		set.pmu_only = power_pmu_registers(hwcap2);
	return set;
}

static struct register_set here;

static void find_registers_here(void)
{
	here = registers_of(ARCH_HERE, getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}

const struct register_set *registers_here(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_registers_here);
	return &here;
}

const char *register_name(enum architecture architecture, unsigned int bit)
{
	return facts[architecture].names && bit < REGISTER_BITS ? facts[architecture].names[bit]
								: NULL;
}

unsigned int register_of_stack(enum architecture architecture)
{
	return facts[architecture].stack;
}

uint64_t registers_for_unwinding(enum architecture architecture)
{
	return facts[architecture].general;
}

static uint64_t bit_named(enum architecture architecture, const char *word, const char *suffix)
{
	for (unsigned int bit = 0; bit < REGISTER_BITS; bit++) {
		const char *name = register_name(architecture, bit);

		if (name && take_prefix(&name, word) && strcmp(name, suffix) == 0)
			return BIT(bit);
	}
	return 0;
}

static uint64_t bits_named(enum architecture architecture, const char *word)
{
	for (size_t i = 0; i < ARRAY_LENGTH(synonyms); i++)
		if (synonyms[i].architecture == architecture &&
		    strcasecmp(synonyms[i].written, word) == 0)
			word = synonyms[i].name;
	const uint64_t bits = bit_named(architecture, word, "") |
			      bit_named(architecture, word, "_lo") |
			      bit_named(architecture, word, "_hi");

	/* rax and eax are ax, and so on up to flags. */
	if (!bits && architecture == ARCH_X86_64 && is_in(*word, "reRE"))
		return bit_named(architecture, word + 1, "") & BITS(0, 9);
	return bits;
}

static bool fail_listing(const struct register_set *set, struct error *error)
{
	AUTO_TEXT struct text names = { 0 };

	registers_show(set, set->general | (set->architecture == ARCH_X86_64 ? 0 : set->pmu_only),
		       &names);
	error_append(error, "; it has %s", text_string(&names));
	return false;
}

static bool fail_unknown(const struct register_set *set, const char *word, struct error *error)
{
	struct suggestion suggestion = { .wanted = word };

	for (unsigned int bit = 0; bit < REGISTER_BITS; bit++)
		if ((set->general | set->pmu_only) & BIT(bit))
			suggestion_offer(&suggestion, register_name(set->architecture, bit));
	error_set(error, EINVAL, "this CPU has no register \"%.100s\"", word);
	(void)fail_listing(set, error);
	suggestion_tell(&suggestion, error);
	return false;
}

static bool check_present(const struct register_set *set, const char *word, uint64_t bits,
			  struct error *error)
{
	const uint64_t lacking = bits & ~(set->general | set->pmu_only);

	if (!lacking)
		return true;
	const unsigned int bit = (unsigned int)__builtin_ctzll(lacking);
	const char *name = register_name(set->architecture, bit);

	error_set(error, name ? EOPNOTSUPP : EINVAL,
		  "\"%.100s\": this CPU cannot sample %s (bit %u)", word,
		  name ? name : "a register there", bit);
	return fail_listing(set, error);
}

/* A mask without its 0x has to stand alone, so that a misspelt name in a list is not one. */
static bool parse_mask(const char *word, bool is_alone, uint64_t *bits)
{
	return (is_alone || strncasecmp(word, "0x", 2) == 0) && parse_hex(word, bits);
}

static bool parse_word(const struct register_set *set, const char *word, bool is_alone,
		       uint64_t *bits, struct error *error)
{
	if (strcasecmp(word, "pmu") == 0) {
		*bits = set->pmu_only;
		if (set->architecture == ARCH_POWERPC)
			return true;
		error_set(error, EOPNOTSUPP,
			  "\"%s\" stands for POWER's PMU registers, which this CPU lacks", word);
		return fail_listing(set, error);
	}
	*bits = bits_named(set->architecture, word + is_in(*word, "%$"));
	if (!*bits && !parse_mask(word, is_alone, bits))
		return fail_unknown(set, word, error);
	return check_present(set, word, *bits, error);
}

bool registers_parse(const struct register_set *set, const char *text, uint64_t *mask,
		     struct error *error)
{
	const bool is_alone = !strpbrk(text, NAME_SEPARATORS);
	uint64_t all = 0;

	while (*(text += strspn(text, NAME_SEPARATORS))) {
		AUTO_FREE char *word = NULL;
		uint64_t bits;

		if (set->architecture == ARCH_OTHER)
			return fail(error, EOPNOTSUPP,
				    "\"%.*s\": pmufs knows the registers of x86-64, arm64 and "
				    "powerpc only",
				    EXCERPT(text));
		if (!take_bytes(&text, strcspn(text, NAME_SEPARATORS), &word, error) ||
		    !parse_word(set, word, is_alone, &bits, error))
			return false;
		all |= bits;
	}
	*mask = all;
	return true;
}

void registers_show(const struct register_set *set, uint64_t mask, struct text *out)
{
	const char *separator = "";

	for (unsigned int bit = 0; bit < REGISTER_BITS; bit++) {
		const char *name = register_name(set->architecture, bit);

		if (!name || !(mask & BIT(bit)))
			continue;
		const bool is_whole_xmm = strstr(name, "_lo") && (mask >> bit & 2);

		text_printf(out, "%s%.*s", separator, (int)(strlen(name) - (is_whole_xmm ? 3 : 0)),
			    name);
		bit += is_whole_xmm;
		separator = ",";
	}
}
