/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Breakpoints and watchpoints on addresses. Both versions lay their control registers out alike. */
#include "sim/cortex_a/state.h"

enum {
    ENABLED = 1 << 0,
    PRIVILEGED = 1 << 1, /* firmware never leaves that level */
    ON_LOAD = 1 << 3,
    ON_STORE = 1 << 4,
    VCR_SVC = 1 << 2,
    TYPE_MATCH = 0,
    TYPE_MISMATCH = 4,
};

static bool is_armed(const Comparator *comparator)
{
    return comparator->control & ENABLED && comparator->control & PRIVILEGED;
}

static bool selects_byte(const Comparator *comparator, uint64_t address)
{
    uint64_t byte = address - (comparator->value & ~UINT64_C(3));
    return byte < 8 && field(comparator->control, 12, 5) >> byte & 1;
}

/* It goes by the address, and not by the exception. */
bool vector_catch_matches(const CortexA *cpu, uint64_t address)
{
    return cpu->debug.vector_catch & VCR_SVC && address == cpu->wiring.reset_vector + SVC_VECTOR;
}

bool breakpoint_matches(const CortexA *cpu, uint64_t address)
{
    if (vector_catch_matches(cpu, address))
        return true;
    for (unsigned i = 0; i < BREAKPOINTS; i++) {
        const Comparator *comparator = &cpu->debug.breakpoints[i];
        if (!is_armed(comparator))
            continue;
        unsigned type = field(comparator->control, 23, 20);
        if (selects_byte(comparator, address) ? type == TYPE_MATCH
                                              : type == TYPE_MISMATCH && cpu->set == &aarch32)
            return true;
    }
    return false;
}

static bool watches_byte(const Comparator *comparator, uint64_t address)
{
    unsigned masked_bits = field(comparator->control, 28, 24);
    return masked_bits ? address >> masked_bits == comparator->value >> masked_bits
                       : selects_byte(comparator, address);
}

bool watchpoint_matches(const CortexA *cpu, uint64_t address, unsigned size, bool write)
{
    for (unsigned i = 0; i < WATCHPOINTS; i++) {
        const Comparator *comparator = &cpu->debug.watchpoints[i];
        if (!is_armed(comparator) || !(comparator->control & (write ? ON_STORE : ON_LOAD)))
            continue;
        for (unsigned byte = 0; byte < size; byte++) {
            if (watches_byte(comparator, address + byte))
                return true;
        }
    }
    return false;
}

unsigned comparators_in_use(const Comparator *comparators, unsigned count)
{
    unsigned used = 0;
    for (unsigned i = 0; i < count; i++)
        used += comparators[i].control & ENABLED;
    return used;
}
