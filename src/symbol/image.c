/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Look-ups in the tables of an image. elf_file.c fills them. */
#include "symbol/image.h"

#include "symbol/sorted.h"

bool image_outdated(const Image *image)
{
    const GStatBuf *then = &image->status;
    GStatBuf now;
    return g_stat(image->path, &now) != 0 || now.st_ino != then->st_ino ||
           now.st_size != then->st_size || now.st_ctim.tv_sec != then->st_ctim.tv_sec ||
           now.st_ctim.tv_nsec != then->st_ctim.tv_nsec;
}

const Section *image_section(const Image *image, uint64_t address)
{
    const Section *section = LAST_AT_OR_BELOW(image->sections, Section, address);
    return section && address - section->address < section->size ? section : NULL;
}

const Function *function_covering(GArray *functions, uint64_t address)
{
    const Function *function = LAST_AT_OR_BELOW(functions, Function, address);
    return function && address - function->address < function->size ? function : NULL;
}

const Function *image_function(const Image *image, uint64_t address)
{
    return function_covering(image->functions, address);
}

bool image_in_overlay(const Image *image, uint64_t address)
{
    for (unsigned i = 0; i < image->overlays->len; i++)
        if (function_covering(image->overlays->pdata[i], address))
            return true;
    return false;
}

const uint8_t *image_code(const Image *image, uint64_t address, uint64_t size)
{
    const Section *section = image_section(image, address);
    if (!section || !section->bytes)
        return NULL;
    uint64_t offset = address - section->address;
    return size <= section->size - offset ? section->bytes + offset : NULL;
}

/* The second half of a wide branch can look just like a WFI. */
static bool begins_thumb_instruction(const Image *image, uint64_t address)
{
    const Function *function = image_function(image, address);
    uint64_t start = function ? function->address : 0;
    bool begins = true;
    for (; address > start; address -= 2, begins = !begins) {
        const uint8_t *before = image_code(image, address - 2, 2);
        if (!before || load_le(before, 2) < THUMB_FIRST_WIDE)
            break;
    }
    return begins;
}

static bool has_instruction(const Image *image, uint64_t address, const Encoding *wanted)
{
    const uint8_t *code = image_code(image, address, wanted->size);
    return code && load_le(code, wanted->size) == wanted->opcode &&
           (wanted->size > 2 || begins_thumb_instruction(image, address));
}

bool image_waits_at(const Image *image, uint64_t address)
{
    for (const Encoding *wait = image->arch->waits; wait && wait->size; wait++)
        if (has_instruction(image, address, wait) ||
            has_instruction(image, address - wait->size, wait))
            return true;
    return false;
}

bool image_has_ram(const Image *image, uint64_t start, uint64_t size)
{
    for (unsigned i = 0; i < image->ram->len; i++) {
        const RamStretch *ram = &g_array_index(image->ram, RamStretch, i);
        if (ram->address - start < size || start - ram->address < ram->size)
            return true;
    }
    return false;
}
