/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/jtag_raw.h"

/* The TAP controller of IEEE 1149.1. */
static const struct {
    const char *name;
    TapState next[2]; /* by the level of TMS */
} states[TAP_STATE_COUNT] = {
    [TAP_IDLE] = {"IDLE", {TAP_IDLE, TAP_DR_SELECT}},
    [TAP_RESET] = {"RESET", {TAP_IDLE, TAP_RESET}},
    [TAP_DR_SELECT] = {"DRSELECT", {TAP_DR_CAPTURE, TAP_IR_SELECT}},
    [TAP_DR_CAPTURE] = {"DRCAPTURE", {TAP_DR_SHIFT, TAP_DR_EXIT1}},
    [TAP_DR_SHIFT] = {"DRSHIFT", {TAP_DR_SHIFT, TAP_DR_EXIT1}},
    [TAP_DR_EXIT1] = {"DREXIT1", {TAP_DR_PAUSE, TAP_DR_UPDATE}},
    [TAP_DR_PAUSE] = {"DRPAUSE", {TAP_DR_PAUSE, TAP_DR_EXIT2}},
    [TAP_DR_EXIT2] = {"DREXIT2", {TAP_DR_SHIFT, TAP_DR_UPDATE}},
    [TAP_DR_UPDATE] = {"DRUPDATE", {TAP_IDLE, TAP_DR_SELECT}},
    [TAP_IR_SELECT] = {"IRSELECT", {TAP_IR_CAPTURE, TAP_RESET}},
    [TAP_IR_CAPTURE] = {"IRCAPTURE", {TAP_IR_SHIFT, TAP_IR_EXIT1}},
    [TAP_IR_SHIFT] = {"IRSHIFT", {TAP_IR_SHIFT, TAP_IR_EXIT1}},
    [TAP_IR_EXIT1] = {"IREXIT1", {TAP_IR_PAUSE, TAP_IR_UPDATE}},
    [TAP_IR_PAUSE] = {"IRPAUSE", {TAP_IR_PAUSE, TAP_IR_EXIT2}},
    [TAP_IR_EXIT2] = {"IREXIT2", {TAP_IR_SHIFT, TAP_IR_UPDATE}},
    [TAP_IR_UPDATE] = {"IRUPDATE", {TAP_IDLE, TAP_DR_SELECT}},
};

bool tap_state_parse(const char *name, TapState *state, GError **error)
{
    if (g_ascii_strcasecmp(name, "RUN/IDLE") == 0)
        name = states[TAP_IDLE].name;
    for (*state = 0; *state < TAP_STATE_COUNT; ++*state) {
        if (g_ascii_strcasecmp(name, states[*state].name) == 0)
            return true;
    }
    return fail(error, ERROR_INVALID, "'%s' is not a TAP state", name);
}

bool tap_state_is_stable(TapState state)
{
    return state == TAP_IDLE || state == TAP_RESET || state == TAP_DR_PAUSE ||
           state == TAP_IR_PAUSE;
}

static void clock_tms(Clocks *clocks, TapState *state, bool tms)
{
    clocks_repeat(clocks, tms ? CLOCK_TMS : 0, 1);
    *state = states[*state].next[tms];
}

bool jtag_raw_step(Clocks *clocks, TapState *state, TapState next, GError **error)
{
    bool tms = states[*state].next[true] == next;
    if (states[*state].next[tms] != next)
        return fail(error, ERROR_INVALID, "%s does not follow %s", states[next].name,
                    states[*state].name);
    clock_tms(clocks, state, tms);
    return true;
}

void jtag_raw_move(Clocks *clocks, TapState *state, TapState goal)
{
    unsigned distance[TAP_STATE_COUNT];
    for (TapState from = 0; from < TAP_STATE_COUNT; from++)
        distance[from] = from == goal ? 0 : TAP_STATE_COUNT;
    for (unsigned round = 0; round < TAP_STATE_COUNT; round++) {
        for (TapState from = 0; from < TAP_STATE_COUNT; from++) {
            const TapState *next = states[from].next;
            distance[from] = MIN(distance[from], MIN(distance[next[0]], distance[next[1]]) + 1);
        }
    }
    while (*state != goal) {
        const TapState *next = states[*state].next;
        clock_tms(clocks, state, distance[next[true]] < distance[next[false]]);
    }
}

size_t jtag_raw_scan(Clocks *clocks, TapState *state, TapState shift, const Clocks *bits,
                     TapState end)
{
    /* From the same register's pause this continues the last scan, which scripts rely on. */
    jtag_raw_move(clocks, state, shift);

    size_t position = clocks->cycles->len;
    g_byte_array_append(clocks->cycles, bits->cycles->data, bits->cycles->len);
    clocks->cycles->data[clocks->cycles->len - 1] |= CLOCK_TMS;
    *state = states[shift].next[true];

    jtag_raw_move(clocks, state, end);
    return position;
}
