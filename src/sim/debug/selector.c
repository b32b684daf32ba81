/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/selector.h"

#include "sim/bits.h"

enum {
    LINE_RESET_CLOCKS = 50,
    SEQUENCE_CLOCKS = 16,
    JTAG_TO_SWD = 0xE79E,
    SWD_TO_JTAG = 0xE73C,
    SWD_TO_DORMANT = 0xE3BC,

    ACTIVATION_CLOCKS = 12,
    ACTIVATE_SWD = 0x1A << 4, /* after four low clocks */
};

#define ALERT_FIRST_HALF UINT64_C(0x86852D956209F392)
#define ALERT_SECOND_HALF UINT64_C(0x19BC0EA2E3DDAFE9)

unsigned selector_stride(const Selector *selector)
{
    /* In the thick of SWD traffic only the length of a run of ones matters. */
    bool watchful = selector->protocol != PROTOCOL_SWD || selector->sequence_due > 0 ||
                    selector->ones == LINE_RESET_CLOCKS;
    return watchful ? 1 : LINE_RESET_CLOCKS - selector->ones;
}

static uint32_t latest(const Selector *selector, unsigned count)
{
    return selector->newer >> (64 - count);
}

static void end_sequence(Selector *selector)
{
    uint32_t sequence = latest(selector, SEQUENCE_CLOCKS);
    if (selector->protocol == PROTOCOL_JTAG) {
        if (sequence == JTAG_TO_SWD)
            selector->protocol = PROTOCOL_SWD;
    } else if (selector->has_dormant_state) {
        if (sequence == SWD_TO_DORMANT)
            selector->protocol = PROTOCOL_DORMANT;
    } else if (sequence == SWD_TO_JTAG) {
        selector->protocol = PROTOCOL_JTAG;
    }
}

static void watch_while_dormant(Selector *selector)
{
    if (selector->activation_due > 0 && --selector->activation_due == 0 &&
        latest(selector, ACTIVATION_CLOCKS) == ACTIVATE_SWD)
        selector->protocol = PROTOCOL_SWD;
    if (selector->older == ALERT_FIRST_HALF && selector->newer == ALERT_SECOND_HALF)
        selector->activation_due = ACTIVATION_CLOCKS;
}

bool selector_clock(Selector *selector, uint64_t levels, unsigned count)
{
    selector->older = selector->older >> count | selector->newer << (64 - count);
    selector->newer = selector->newer >> count | levels << (64 - count);
    if (selector->protocol == PROTOCOL_DORMANT) {
        watch_while_dormant(selector);
        return false;
    }

    if (selector->ones == LINE_RESET_CLOCKS && levels == 0)
        selector->sequence_due = SEQUENCE_CLOCKS;
    if (selector->sequence_due > 0 && --selector->sequence_due == 0)
        end_sequence(selector);

    if (levels != low_bits(UINT64_MAX, count))
        selector->ones = __builtin_clzll(~selector->newer);
    else if (selector->ones < LINE_RESET_CLOCKS)
        selector->ones += count;
    return selector->ones == LINE_RESET_CLOCKS;
}
