/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "unwind/exidx.h"

#include "symbol/sorted.h"

#include <gelf.h>

#define WORD 4
#define CANNOT_UNWIND 1
#define COMPACT (1u << 31) /* the word holds instructions, and is not a pointer */
#define FINISH 0xB0

typedef struct {
    uint64_t address;     /* of the first function that it covers */
    uint64_t description; /* where its second word is */
} Entry;

/* The instructions of one entry. They are packed into words, from the top byte down. */
typedef struct {
    const Image *image;
    uint64_t words;
    unsigned next, end; /* in bytes */
} Program;

static bool read_word(const Image *image, uint64_t address, uint32_t *word)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_size < WORD || address - header.sh_addr > header.sh_size - WORD)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (data && data->d_buf) {
            const uint8_t *bytes = (const uint8_t *)data->d_buf + (address - header.sh_addr);
            *word = load_uint(bytes, WORD, image->endian);
            return true;
        }
    }
    return false;
}

/* A pointer is an offset of 31 bits from where it lies. */
static uint32_t follow_pointer(uint64_t place, uint32_t word)
{
    return place + signed_value(bits(word, 30, 0), 31);
}

static int compare_entries(const void *a, const void *b)
{
    return COMPARE(((const Entry *)a)->address, ((const Entry *)b)->address);
}

GArray *exidx_read(const Image *image)
{
    GArray *index = g_array_new(false, false, sizeof(Entry));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (image->arch != &arch_arm || !gelf_getshdr(section, &header) ||
            header.sh_type != SHT_ARM_EXIDX)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        for (size_t at = 0; data && at + WORD + WORD <= data->d_size; at += WORD + WORD) {
            uint32_t pointer = load_uint((const uint8_t *)data->d_buf + at, WORD, image->endian);
            Entry entry = {follow_pointer(header.sh_addr + at, pointer) & ~1u,
                           header.sh_addr + at + WORD};
            if (pointer != 0) /* else padding */
                g_array_append_val(index, entry);
        }
    }
    g_array_sort(index, compare_entries);
    return index;
}

static bool find_program(const Entry *entry, Program *program)
{
    uint32_t word;
    program->words = entry->description;
    if (!read_word(program->image, program->words, &word) || word == CANNOT_UNWIND)
        return false;
    if (!(word & COMPACT)) {
        program->words = follow_pointer(program->words, word);
        if (!read_word(program->image, program->words, &word))
            return false;
    }
    unsigned more_words = 0, model = bits(word, 30, 24);
    program->next = 1;
    if (!(word & COMPACT)) { /* it points to the personality routine of C++, and a count follows */
        program->words += WORD;
        if (!read_word(program->image, program->words, &word))
            return false;
        more_words = bits(word, 31, 24);
    } else if (model == 1 || model == 2) {
        program->next = 2;
        more_words = bits(word, 23, 16);
    } else if (model != 0) {
        return false;
    }
    program->end = WORD * (1 + more_words);
    return true;
}

static unsigned next_byte(Program *program)
{
    uint32_t word;
    unsigned at = program->next++;
    if (at >= program->end || !read_word(program->image, program->words + at - at % WORD, &word))
        return FINISH;
    return word >> CHAR_BIT * (WORD - 1 - at % WORD) & 0xFF;
}

/* Until the program ends, `cfa_offset` and the rules count from `cfa_register`. */
static bool pop(FrameRules *frame, uint32_t list)
{
    for (unsigned number = 0; number <= ARM_PC; number++) {
        if (list >> number & 1) {
            frame->rules[number] = (Rule){RULE_SAVED, frame->cfa_offset};
            frame->cfa_offset += WORD;
        }
    }
    if (list >> ARM_PC & 1)
        frame->return_register = ARM_PC;
    return list != 0 && !(list >> ARM_SP & 1);
}

static bool take_frame_pointer(FrameRules *frame, unsigned number)
{
    for (unsigned i = 0; i <= ARM_PC; i++)
        if (frame->rules[i].kind != RULE_SAME)
            return false;
    frame->cfa_register = number;
    frame->cfa_offset = 0;
    return number != ARM_SP && number != ARM_PC;
}

static int64_t read_uleb128(Program *program)
{
    int64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 32; shift += 7) {
        byte = next_byte(program);
        value |= (int64_t)(byte & 0x7F) << shift;
    }
    return value;
}

static bool run_instruction(Program *program, unsigned op, FrameRules *frame)
{
    if (op >= 0x80 && op < 0x90) /* POP under a mask, from R4 up */
        return pop(frame, (bits(op, 3, 0) << 8 | next_byte(program)) << 4);
    if (op >= 0x90 && op < 0xA0) /* SP = Rn */
        return take_frame_pointer(frame, bits(op, 3, 0));
    if (op >= 0xA0 && op < 0xB0) /* POP {R4-Rn}, perhaps with LR */
        return pop(frame, ((2u << bits(op, 2, 0)) - 1) << 4 | bits(op, 3, 3) << ARM_LR);
    if (op == 0xB1) /* POP under a mask, up to R3 */
        return pop(frame, bits(next_byte(program), 3, 0));

    int64_t words;
    if (op < 0x80) /* ADD or SUB SP */
        words = (op < 0x40 ? 1 : -1) * ((int64_t)bits(op, 5, 0) + 1);
    else if (op == 0xB2) /* a large ADD SP */
        words = 0x81 + read_uleb128(program);
    else if (op == 0xB3 || op == 0xC8 || op == 0xC9) /* VPOP; FSTMX stores a word more */
        words = 2 * (bits(next_byte(program), 3, 0) + 1) + (op == 0xB3);
    else if ((op & 0xF8) == 0xB8 || (op & 0xF8) == 0xD0) /* the same, from D8 up */
        words = 2 * (bits(op, 2, 0) + 1) + (op < 0xD0);
    else if (op == 0xB4) /* POP of the return address's authentication code */
        words = 1;
    else
        return false;
    frame->cfa_offset += WORD * words;
    return true;
}

bool exidx_find(const Image *image, GArray *index, uint64_t address, FrameRules *frame)
{
    const Entry *entry = LAST_AT_OR_BELOW(index, Entry, address);
    Program program = {.image = image};
    if (!entry ||
        image_section(image, entry->address + image->offset) !=
            image_section(image, address + image->offset) ||
        !find_program(entry, &program))
        return false;
    *frame = (FrameRules){.cfa_register = ARM_SP, .return_register = ARM_LR};
    for (unsigned op; (op = next_byte(&program)) != FINISH;)
        if (!run_instruction(&program, op, frame))
            return false;
    for (unsigned number = 0; number <= ARM_PC; number++)
        if (frame->rules[number].kind == RULE_SAVED)
            frame->rules[number].operand -= frame->cfa_offset;
    return true;
}
