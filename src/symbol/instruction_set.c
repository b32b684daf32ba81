/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/instruction_set.h"

enum {
    THUMB_WFI = 0xbf30,
    THUMB_WFE = 0xbf20,
    THUMB_FIRST_WIDE = 0xe800, /* halfwords from here up begin a 32-bit instruction */
    THUMB_WIDE_HINT = 0xf3af,
    THUMB_WIDE_WFI = 0x8003,
    THUMB_WIDE_WFE = 0x8002,
    RISCV_WFI = 0x10500073,
};
#define A32_WFI 0xe320f003
#define A32_WFE 0xe320f002
#define A64_WFI 0xd503207f
#define A64_WFE 0xd503205f

/* 0 outside the code. Instructions are little-endian even where data is not, as in Arm's BE8. */
static uint32_t fetch(const Image *image, uint64_t address, unsigned size)
{
    const uint8_t *bytes = image_code(image, address, size);
    return bytes ? load_le(bytes, size) : 0;
}

static bool word_at_or_before(const Image *image, uint64_t address, const uint32_t *words,
                              size_t count)
{
    uint32_t at = fetch(image, address, 4), before = fetch(image, address - 4, 4);
    for (size_t i = 0; i < count; i++)
        if (at == words[i] || before == words[i])
            return true;
    return false;
}

/* The second half of a wide branch can look just like a WFI. */
static bool begins_thumb_instruction(const Image *image, uint64_t address)
{
    const Function *function = image_function(image, address);
    uint64_t start = function ? function->address : 0;
    bool begins = true;
    for (; address > start && fetch(image, address - 2, 2) >= THUMB_FIRST_WIDE; address -= 2)
        begins = !begins;
    return begins;
}

static bool is_narrow_wait(const Image *image, uint64_t address)
{
    uint32_t halfword = fetch(image, address, 2);
    return (halfword == THUMB_WFI || halfword == THUMB_WFE) &&
           begins_thumb_instruction(image, address);
}

static bool arm_waits(const Image *image, uint64_t address)
{
    static const uint32_t words[] = {
        A32_WFI,
        A32_WFE,
        (uint32_t)THUMB_WIDE_WFI << 16 | THUMB_WIDE_HINT,
        (uint32_t)THUMB_WIDE_WFE << 16 | THUMB_WIDE_HINT,
    };
    return word_at_or_before(image, address, words, G_N_ELEMENTS(words)) ||
           is_narrow_wait(image, address) || is_narrow_wait(image, address - 2);
}

static bool aarch64_waits(const Image *image, uint64_t address)
{
    static const uint32_t words[] = {A64_WFI, A64_WFE};
    return word_at_or_before(image, address, words, G_N_ELEMENTS(words));
}

static bool riscv_waits(const Image *image, uint64_t address)
{
    return word_at_or_before(image, address, &(uint32_t){RISCV_WFI}, 1);
}

static const InstructionSet instruction_sets[] = {
    {
        .architecture = "arm",
        .objdumps = (const char *const[]){"arm-none-eabi-objdump", "arm-zephyr-eabi-objdump",
                                          "arm-linux-gnueabihf-objdump", "llvm-objdump", NULL},
        .branch_pattern = "^(b|bx|bxns)(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al)?"
                          "(\\.[nw])? "
                          "|^(cbn?z|tb[bh]|le|letp|wls|wlstp|eret)\\b"
                          "|^(pop|ldm)[^{]*\\{[^}]*pc\\}"
                          "|^(ldr|mov|add|sub)\\S* +pc,",
        .waits = arm_waits,
    },
    {
        .architecture = "aarch64",
        .objdumps = (const char *const[]){"aarch64-none-elf-objdump", "aarch64-zephyr-elf-objdump",
                                          "aarch64-linux-gnu-objdump", "llvm-objdump", NULL},
        .branch_pattern = "^(b|bc|br|bra[ab]z?|[ct]bn?z|e?ret(a[ab])?)\\b",
        .waits = aarch64_waits,
    },
    {
        .architecture = "riscv",
        .objdumps = (const char *const[]){"riscv64-unknown-elf-objdump",
                                          "riscv32-unknown-elf-objdump", "riscv-none-elf-objdump",
                                          "riscv64-zephyr-elf-objdump", "riscv32-esp-elf-objdump",
                                          "riscv64-linux-gnu-objdump", "llvm-objdump", NULL},
        .branch_pattern = "^(c\\.)?(b(eq|ne|lt|le|gt|ge)[uz]?|jr?|[ms]?ret)\\b|^cm\\.popret",
        .waits = riscv_waits,
    },
};

const InstructionSet *instruction_set(const Image *image)
{
    for (size_t i = 0; i < G_N_ELEMENTS(instruction_sets); i++)
        if (g_str_equal(instruction_sets[i].architecture, image->architecture))
            return &instruction_sets[i];
    return NULL;
}
