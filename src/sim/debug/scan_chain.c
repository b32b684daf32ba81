/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/scan_chain.h"

typedef struct {
    TapModel model;
    uint32_t instruction;
    uint64_t shifter;
    unsigned length;
    bool needs_update; /* the shifter holds one of the model's own data registers */
} Tap;

void tap_add(Board *board, const TapModel *model)
{
    Tap *tap = g_new(Tap, 1);
    *tap = (Tap){.model = *model};
    g_ptr_array_add(board->taps, board_adopt(board, tap, NULL, g_free));
}

void scan_chain_reset(ScanChain *chain)
{
    chain->state = TAP_RESET;
    for (unsigned i = 0; i < chain->taps->len; i++) {
        Tap *tap = chain->taps->pdata[i];
        tap->instruction = tap->model.idcode_instruction;
    }
}

bool scan_chain_tdo(const ScanChain *chain)
{
    if (chain->state != TAP_SHIFT || chain->taps->len == 0)
        return true;
    const Tap *last = chain->taps->pdata[chain->taps->len - 1];
    return last->shifter & 1;
}

static void capture(Tap *tap, bool on_ir)
{
    const TapModel *model = &tap->model;
    tap->needs_update = false;
    if (on_ir) {
        tap->shifter = 1;
        tap->length = model->ir_length;
    } else if (tap->instruction == model->idcode_instruction) {
        tap->shifter = model->idcode;
        tap->length = 32;
    } else {
        tap->shifter = 0;
        unsigned length =
            model->capture ? model->capture(model->self, tap->instruction, &tap->shifter) : 0;
        tap->needs_update = length > 0;
        tap->length = MAX(length, 1);
    }
}

static bool shift(Tap *tap, bool in)
{
    bool out = tap->shifter & 1;
    tap->shifter = tap->shifter >> 1 | (uint64_t)in << (tap->length - 1);
    return out;
}

static void update(Tap *tap, bool on_ir)
{
    if (on_ir)
        tap->instruction = tap->shifter;
    else if (tap->needs_update)
        tap->model.update(tap->model.self, tap->instruction, tap->shifter);
}

static void move(ScanChain *chain, bool tms)
{
    static const TapState next[][2] = {
        [TAP_RESET] = {TAP_IDLE, TAP_RESET},      [TAP_IDLE] = {TAP_IDLE, TAP_SELECT},
        [TAP_SELECT] = {TAP_CAPTURE, TAP_SELECT}, [TAP_CAPTURE] = {TAP_SHIFT, TAP_EXIT1},
        [TAP_SHIFT] = {TAP_SHIFT, TAP_EXIT1},     [TAP_EXIT1] = {TAP_PAUSE, TAP_UPDATE},
        [TAP_PAUSE] = {TAP_PAUSE, TAP_EXIT2},     [TAP_EXIT2] = {TAP_SHIFT, TAP_UPDATE},
        [TAP_UPDATE] = {TAP_IDLE, TAP_SELECT},
    };

    TapState from = chain->state;
    chain->state = next[from][tms];
    if (chain->state != TAP_SELECT)
        return;
    if (from == TAP_SELECT && chain->on_ir)
        scan_chain_reset(chain);
    chain->on_ir = from == TAP_SELECT;
}

void scan_chain_clock(ScanChain *chain, bool tms, bool tdi)
{
    GPtrArray *taps = chain->taps;
    for (unsigned i = 0; chain->state == TAP_CAPTURE && i < taps->len; i++)
        capture(taps->pdata[i], chain->on_ir);
    for (unsigned i = 0; chain->state == TAP_SHIFT && i < taps->len; i++)
        tdi = shift(taps->pdata[i], tdi);

    move(chain, tms);

    /* An update happens on the falling edge within the state, so it needs no further clock. */
    for (unsigned i = 0; chain->state == TAP_UPDATE && i < taps->len; i++)
        update(taps->pdata[i], chain->on_ir);
}
