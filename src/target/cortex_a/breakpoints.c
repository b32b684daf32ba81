/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_a/core.h"

#define ARM_BKPT 0xE1200070u
#define THUMB_BKPT 0xBE00u
#define A64_HLT 0xD4400000u

enum {
    CONTROL_ENABLE = 1 << 0,
    CONTROL_LOADS = 1 << 3,
    CONTROL_STORES = 1 << 4,
    CONTROL_BYTES_SHIFT = 5,
    CONTROL_MASK_SHIFT = 24,

    WIDE_THUMB_KIND = 3, /* what GDB gives as the length of a 32-bit Thumb instruction */
    SMALLEST_MASKED = 8,
};

typedef struct {
    uint64_t value;
    uint32_t control;
} Comparator;

/* Matches `length` bytes within an aligned `span`. */
static Comparator select_bytes(const CortexA *core, uint64_t address, unsigned length,
                               unsigned span)
{
    uint32_t bytes = ((1u << length) - 1) << address % span;
    return (Comparator){address - address % span, CONTROL_ENABLE | bytes << CONTROL_BYTES_SHIFT |
                                                      core->architecture->comparator_levels};
}

uint32_t cortex_a_breakpoint_control(const CortexA *core, uint64_t address, unsigned length)
{
    return select_bytes(core, address, length, 4).control;
}

static bool fits_one_word(const CortexA *core, const Breakpoint *watchpoint)
{
    unsigned span = core->architecture->word_size;
    return watchpoint->length <= span - watchpoint->address % span;
}

static Comparator encode(const CortexA *core, const Breakpoint *breakpoint)
{
    unsigned span = core->architecture->word_size, length = breakpoint->length;
    if (!break_kind_watches(breakpoint->kind))
        return select_bytes(core, breakpoint->address, length, 4);
    bool masks = !fits_one_word(core, breakpoint);
    Comparator comparator =
        select_bytes(core, breakpoint->address, masks ? SMALLEST_MASKED : length, span);
    comparator.control |= (masks ? g_bit_nth_lsf(length, -1) << CONTROL_MASK_SHIFT : 0) |
                          (breakpoint->kind != WATCH_WRITE ? CONTROL_LOADS : 0) |
                          (breakpoint->kind != WATCH_READ ? CONTROL_STORES : 0);
    return comparator;
}

static bool program(CortexA *core, const Breakpoint *breakpoint, bool enabled, GError **error)
{
    const Architecture *architecture = core->architecture;
    uint64_t value = core->base + breakpoint->slot * architecture->comparator_stride +
                     (break_kind_watches(breakpoint->kind) ? architecture->watchpoint_registers
                                                           : architecture->breakpoint_registers);
    uint64_t control = value + architecture->control_offset;
    Comparator comparator = encode(core, breakpoint);
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, control, 0);
    if (!enabled)
        return mem_ap_run(core->ap, batch, error);

    batch_write(batch, value, comparator.value);
    if (cortex_a_is_wide(core))
        batch_write(batch, value + 4, comparator.value >> 32);
    batch_write(batch, control, comparator.control);
    size_t kept = batch_read(batch, control);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    if (batch_word(batch, kept) >> CONTROL_MASK_SHIFT == comparator.control >> CONTROL_MASK_SHIFT)
        return true;
    return mem_ap_write_word(core->ap, control, 0, error) &&
           fail(error, ERROR_UNSUPPORTED, "this core watches one word at most");
}

bool cortex_a_program_comparators(CortexA *core, bool watching, GError **error)
{
    const GPtrArray *all = core->target.breakpoints;
    for (unsigned i = 0; i < all->len; i++) {
        const Breakpoint *breakpoint = all->pdata[i];
        if ((break_kind_watches(breakpoint->kind) ||
             (breakpoint->kind == BREAK_HARDWARE && core->power & PRSR_WAS_OFF)) &&
            !program(core, breakpoint, watching || breakpoint->kind == BREAK_HARDWARE, error))
            return false;
    }
    return true;
}

static bool check_watchpoint(const CortexA *core, const Breakpoint *watchpoint, GError **error)
{
    unsigned length = watchpoint->length;
    if (length > 0 && (fits_one_word(core, watchpoint) ||
                       (!(length & (length - 1)) && watchpoint->address % length == 0)))
        return true;
    return fail(
        error, ERROR_INVALID,
        "it must lie within %u aligned bytes, or be a power of two long and aligned to that",
        core->architecture->word_size);
}

static bool check_instruction(const CortexA *core, const Breakpoint *breakpoint, GError **error)
{
    bool wide = cortex_a_is_wide(core);
    if ((breakpoint->length == 4 || (breakpoint->length == 2 && !wide)) &&
        breakpoint->address % breakpoint->length == 0)
        return true;
    return fail(error, ERROR_INVALID, "its length must be %s, and its address a multiple of that",
                wide ? "4" : "4 in ARM code and 2 in Thumb code");
}

static bool patch_code(CortexA *core, Breakpoint *breakpoint, GError **error)
{
    Target *target = &core->target;
    uint32_t opcode = breakpoint->length == 2 ? THUMB_BKPT : ARM_BKPT;
    uint8_t code[4];
    store_uint(code, breakpoint->length, cortex_a_code_endian(core),
               cortex_a_is_wide(core) ? A64_HLT : opcode);
    /* A running core could meet the instruction half written, or keep the old one in its cache. */
    if (target->state != TARGET_HALTED)
        return fail(error, ERROR_STATE, "halt the core first, or use a hardware breakpoint");
    return breakpoint_patch_code(target, breakpoint, code, error);
}

bool cortex_a_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error)
{
    CortexA *core = cortex_a(target);
    bool watches = break_kind_watches(breakpoint->kind);
    if (!watches && breakpoint->length == WIDE_THUMB_KIND)
        breakpoint->length = 2;
    if (!cortex_a_is_wide(core) && breakpoint->address > UINT32_MAX)
        return fail(error, ERROR_INVALID, "the core has addresses of 32 bits");
    if (!(watches ? check_watchpoint : check_instruction)(core, breakpoint, error) ||
        !cortex_a_start_debugging(target, error))
        return false;
    if (breakpoint->kind == BREAK_SOFTWARE)
        return patch_code(core, breakpoint, error);
    return breakpoint_pick_slot(target, breakpoint,
                                watches ? core->watchpoint_count : core->breakpoint_count, error) &&
           program(core, breakpoint, true, error);
}

bool cortex_a_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error)
{
    CortexA *core = cortex_a(target);
    if (breakpoint->kind == BREAK_SOFTWARE)
        return breakpoint_restore_code(target, breakpoint, error);
    return !cortex_a_is_on(core) || program(core, breakpoint, false, error);
}

/* The core gives some address of the access, or on ARMv7 none: the nearest watchpoint is it. */
bool cortex_a_find_watch_address(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    uint64_t accessed = 0, nearest = UINT64_MAX;
    if (architecture->locate_watch && !architecture->locate_watch(core, &accessed, error))
        return false;
    const GPtrArray *all = core->target.breakpoints;
    for (unsigned i = 0; i < all->len; i++) {
        const Breakpoint *watchpoint = all->pdata[i];
        uint64_t start = watchpoint->address, last = start + watchpoint->length - 1;
        uint64_t distance = accessed < start ? start - accessed : accessed - MIN(accessed, last);
        if (break_kind_watches(watchpoint->kind) && distance < nearest) {
            nearest = distance;
            core->target.watch_address = start;
        }
    }
    return true;
}
