/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Basic blocks: runs of instructions that are entered at the top and left at the bottom. */
#include "report/view.h"
#include "symbol/sorted.h"

#include <inttypes.h>

typedef struct {
    uint64_t address, end;
    Place place; /* described when first sampled */
} Block;

static GArray *split_into_blocks(GArray *instructions)
{
    GArray *blocks = g_array_new(FALSE, TRUE, sizeof(Block));
    for (unsigned i = 0; i < instructions->len; i++) {
        const Instruction *instruction = &g_array_index(instructions, Instruction, i);
        if (instruction->starts_block)
            g_array_append_vals(blocks, &(Block){.address = instruction->address}, 1);
        g_array_index(blocks, Block, blocks->len - 1).end =
            instruction->address + instruction->size;
    }
    return blocks;
}

bool prepare_blocks(Lookup *lookup, GError **error)
{
    if (symbols_images(lookup->symbols)->len == 0)
        return fail(error, ERROR_INVALID, "basic blocks need the firmware's ELF file");

    g_autoptr(GHashTable) sampled = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < lookup->profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(lookup->profile->entries, i);
        const Function *function =
            entry->key.depth ? symbols_function(lookup->symbols, entry->key.stack[0]) : NULL;
        if (function)
            g_hash_table_add(sampled, (void *)function);
    }
    lookup->blocks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    lookup->disassembly = disassembly_new(lookup->symbols, sampled, error);
    return lookup->disassembly != NULL;
}

static const Frame *outermost(Frames frames)
{
    return &frames.frame[frames.count - 1];
}

static bool same_function(const Frame *a, const Frame *b)
{
    return g_str_equal(a->function, b->function) && g_strcmp0(a->home, b->home) == 0;
}

/* Cuts `common`, outermost first, down to the levels that `frames` shares with it. */
static void keep_shared_levels(GArray *common, Frames frames)
{
    unsigned shared = 1;
    while (shared < MIN(common->len, frames.count) &&
           same_function(&g_array_index(common, Frame, shared), outermost(frames) - shared))
        shared++;
    g_array_set_size(common, shared);
}

static void widen_lines(Place *place, const Frame *frame)
{
    if (!frame->file || !frame->line)
        return;
    if (!place->file) {
        place->file = frame->file;
        place->line = frame->line;
    }
    if (g_str_equal(place->file, frame->file)) {
        place->line = MIN(place->line, frame->line);
        place->last_line = MAX(place->last_line, frame->line);
    }
}

/* Its source is that of the innermost function, inlined or not, that holds all of it. */
static Place describe(Lookup *lookup, const Block *block, GArray *instructions)
{
    const Instruction *first = LAST_AT_OR_BELOW(instructions, Instruction, block->address);
    const Instruction *last = LAST_AT_OR_BELOW(instructions, Instruction, block->end - 1);

    g_autoptr(GArray) common = g_array_new(FALSE, FALSE, sizeof(Frame));
    Frames frames = symbols_frames(lookup->symbols, block->address);
    for (unsigned level = 0; level < frames.count; level++)
        g_array_append_vals(common, outermost(frames) - level, 1);
    for (const Instruction *next = first + 1; next <= last; next++)
        keep_shared_levels(common, symbols_frames(lookup->symbols, next->address));

    unsigned level = common->len - 1;
    Place place = {
        .name =
            lookup_printf(lookup, "0x%08" PRIx64 "-0x%08" PRIx64, block->address, last->address),
        .function = g_array_index(common, Frame, level).function,
        .inlined_in = level > 0 ? g_array_index(common, Frame, 0).function : NULL,
        .has_address = true,
        .address = block->address,
        .end = block->end,
    };
    for (const Instruction *next = first; next <= last; next++)
        widen_lines(&place, outermost(symbols_frames(lookup->symbols, next->address)) - level);
    return place;
}

void locate_block(Lookup *lookup, uint64_t address)
{
    const Function *function = symbols_function(lookup->symbols, address);
    if (!function) {
        locate_region(lookup, address);
        return;
    }
    GArray *instructions = disassembly_of(lookup->disassembly, function);
    GArray *blocks = g_hash_table_lookup(lookup->blocks, function);
    if (!blocks) {
        blocks = split_into_blocks(instructions);
        g_hash_table_insert(lookup->blocks, (void *)function, blocks);
    }

    Block *block = LAST_AT_OR_BELOW(blocks, Block, address);
    if (!block) { /* the file has the symbol, but not its code */
        locate_region(lookup, address);
        return;
    }
    if (!block->place.name)
        block->place = describe(lookup, block, instructions);
    g_array_append_val(lookup->places, block->place);
}
