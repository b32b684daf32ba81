/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/jtag.h"

#include "base/bytes.h"

#define SWD_TO_JTAG 0xE73C
#define LINE_RESET_CYCLES 56
#define IDCODE_BITS 32
#define IDCODE_VERSION 0xF0000000u
#define MOST_DISCOVERED_TAPS 16
#define LONGEST_DISCOVERED_IR 64

/* Arm's JTAG-DPs, whatever their version and the low byte of their part number. */
#define ARM_DP_MASK 0x0FF00FFFu
#define ARM_DP_IDCODE 0x0BA00477u
#define ARM_DP_IR_LENGTH 4

static void tap_free(void *data)
{
    JtagTap *tap = data;
    g_array_unref(tap->expected_ids);
    g_free(tap->name);
    g_free(tap);
}

JtagChain *jtag_chain_new(void)
{
    JtagChain *chain = g_new0(JtagChain, 1);
    chain->taps = g_ptr_array_new_with_free_func(tap_free);
    return chain;
}

void jtag_chain_free(JtagChain *chain)
{
    g_ptr_array_unref(chain->taps);
    g_free(chain);
}

JtagTap *jtag_chain_add(JtagChain *chain, const char *name)
{
    JtagTap *tap = g_new(JtagTap, 1);
    *tap = (JtagTap){
        .chain = chain,
        .name = g_strdup(name),
        .ir_length = ARM_DP_IR_LENGTH,
        .ir_capture = 1,
        .ir_mask = 3,
        .expected_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .enabled = true,
    };
    g_ptr_array_add(chain->taps, tap);
    return tap;
}

/* Scans. */

static void move(Clocks *clocks, unsigned tms_bits, unsigned count)
{
    size_t position = clocks_repeat(clocks, 0, count);
    for (unsigned i = 0; i < count; i++)
        clocks->cycles->data[position + i] = tms_bits >> i & 1 ? CLOCK_TMS : 0;
}

static void enter_shift_ir(Clocks *clocks)
{
    move(clocks, 0x3, 4); /* Select-DR, Select-IR, Capture-IR, Shift-IR */
}

static void enter_shift_dr(Clocks *clocks)
{
    move(clocks, 0x1, 3); /* Select-DR, Capture-DR, Shift-DR */
}

static void leave_shift(Clocks *clocks)
{
    clocks->cycles->data[clocks->cycles->len - 1] |= CLOCK_TMS; /* Exit1 */
    move(clocks, 0x1, 2);                                       /* Update, Run-Test/Idle */
}

void jtag_scan_ir(Clocks *clocks, const JtagTap *tap, uint64_t instruction)
{
    GPtrArray *taps = tap->chain->taps;
    enter_shift_ir(clocks);
    for (unsigned i = 0; i < taps->len; i++) {
        const JtagTap *other = g_ptr_array_index(taps, i);
        if (other == tap)
            clocks_send(clocks, 0, instruction, tap->ir_length);
        else if (other->enabled)
            clocks_send(clocks, 0, other->ir_bypass ?: UINT64_MAX, other->ir_length);
    }
    leave_shift(clocks);
}

size_t jtag_scan_dr(Clocks *clocks, const JtagTap *tap, const uint8_t *bits, size_t count)
{
    GPtrArray *taps = tap->chain->taps;
    size_t position = 0;
    enter_shift_dr(clocks);
    for (unsigned i = 0; i < taps->len; i++) {
        const JtagTap *other = g_ptr_array_index(taps, i);
        if (other != tap) {
            /* Captured too, so that a driver can shift the whole scan with one command. */
            clocks_repeat(clocks, CLOCK_CAPTURE, other->enabled ? 1 : 0);
            continue;
        }
        position = clocks->cycles->len;
        for (size_t at = 0; at < count; at += 8)
            clocks_send(clocks, CLOCK_CAPTURE, bits[at / 8], MIN(count - at, 8));
    }
    leave_shift(clocks);
    return position;
}

size_t jtag_scan_value(Clocks *clocks, const JtagTap *tap, uint64_t value, unsigned count)
{
    uint8_t bits[sizeof value];
    store_le(bits, sizeof bits, value);
    return jtag_scan_dr(clocks, tap, bits, count);
}

void jtag_idle(Clocks *clocks, size_t cycles)
{
    clocks_repeat(clocks, 0, cycles);
}

/* The chain as a whole. A probe that gives no access to the wire looks after it by itself. */

bool jtag_chain_reset(JtagChain *chain, GError **error)
{
    Adapter *adapter = chain->adapter;
    if (!adapter->driver->clocks)
        return true;
    LINK_LOCKED(adapter->lock);
    g_autoptr(Clocks) clocks = clocks_new();
    clocks_repeat(clocks, CLOCK_TMS, LINE_RESET_CYCLES);
    move(clocks, SWD_TO_JTAG, 16);
    clocks_repeat(clocks, CLOCK_TMS, 8);
    jtag_idle(clocks, 1);
    if (!adapter_run_clocks(adapter, clocks, error))
        return false;
    chain->opening = adapter->openings;
    adapter->addressed_port = NULL;
    return true;
}

/* After a reset each TAP's DR is its IDCODE, which starts with 1, or else a single 0. */
static GArray *read_idcodes(JtagChain *chain, unsigned most, GError **error)
{
    g_autoptr(Clocks) clocks = clocks_new();
    enter_shift_dr(clocks);
    size_t at = clocks_repeat(clocks, CLOCK_OUT | CLOCK_CAPTURE, (most + 1) * IDCODE_BITS);
    leave_shift(clocks);
    if (!adapter_run_clocks(chain->adapter, clocks, error))
        return NULL;

    size_t span = (most + 1) * IDCODE_BITS;
    if (clocks_run_length(clocks, at, CLOCK_IN, span) == span) {
        g_autofree char *advice = adapter_explain_silence(chain->adapter);
        error_set(error, ERROR_WIRE, "no answer on the JTAG chain (TDO stays %s): %s",
                  clocks_captured(clocks, at, 1) ? "high" : "low", advice);
        return NULL;
    }
    GArray *idcodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    while (idcodes->len < most) {
        uint32_t idcode = clocks_captured(clocks, at, IDCODE_BITS);
        if (idcode == UINT32_MAX) /* our own ones, come full circle */
            break;
        at += idcode & 1 ? IDCODE_BITS : 1;
        idcode = idcode & 1 ? idcode : 0;
        g_array_append_val(idcodes, idcode);
    }
    return idcodes;
}

static bool is_expected(const JtagTap *tap)
{
    uint32_t mask = tap->ignore_version ? ~IDCODE_VERSION : UINT32_MAX;
    for (unsigned i = 0; i < tap->expected_ids->len; i++) {
        uint32_t expected = g_array_index(tap->expected_ids, uint32_t, i);
        if (expected == 0 || ((expected ^ tap->idcode) & mask) == 0)
            return true;
    }
    return tap->expected_ids->len == 0;
}

bool jtag_chain_examine(JtagChain *chain, GError **error)
{
    if (!chain->adapter->driver->clocks)
        return true;
    g_autoptr(GArray) idcodes = read_idcodes(chain, chain->taps->len + MOST_DISCOVERED_TAPS, error);
    if (!idcodes)
        return false;
    unsigned declared = 0;
    for (unsigned i = 0; i < chain->taps->len; i++) {
        JtagTap *tap = g_ptr_array_index(chain->taps, i);
        if (!tap->enabled || declared++ >= idcodes->len)
            continue;
        tap->idcode = g_array_index(idcodes, uint32_t, declared - 1);
        g_message("JTAG tap: %s tap/device found: 0x%08x", tap->name, tap->idcode);
        if (!is_expected(tap))
            g_warning("JTAG tap: %s has an unexpected ID; is the config for this chip?", tap->name);
    }
    if (declared != idcodes->len)
        g_warning("the JTAG chain has %u TAPs, but the config has %u", idcodes->len, declared);
    return true;
}

/* Fills all IRs with zeros, and counts how many come out ahead of the ones that follow. */
static bool measure_ir(JtagChain *chain, unsigned taps, unsigned *length, GError **error)
{
    size_t most = taps * LONGEST_DISCOVERED_IR;
    g_autoptr(Clocks) clocks = clocks_new();
    enter_shift_ir(clocks);
    clocks_repeat(clocks, 0, most);
    size_t at = clocks_repeat(clocks, CLOCK_OUT | CLOCK_CAPTURE, most);
    leave_shift(clocks);
    if (!adapter_run_clocks(chain->adapter, clocks, error))
        return false;
    *length = clocks_run_length(clocks, at, CLOCK_IN, most);
    return jtag_chain_reset(chain, error);
}

bool jtag_tap_is_arm_dp(const JtagTap *tap)
{
    return (tap->idcode & ARM_DP_MASK) == ARM_DP_IDCODE;
}

bool jtag_chain_discover(JtagChain *chain, GError **error)
{
    g_autoptr(GArray) idcodes = read_idcodes(chain, MOST_DISCOVERED_TAPS, error);
    unsigned ir_left;
    if (!idcodes || !measure_ir(chain, idcodes->len, &ir_left, error))
        return false;
    JtagTap *stranger = NULL;
    for (unsigned i = 0; i < idcodes->len; i++) {
        g_autofree char *name = g_strdup_printf("auto%u.tap", i);
        JtagTap *tap = jtag_chain_add(chain, name);
        tap->idcode = g_array_index(idcodes, uint32_t, i);
        if (jtag_tap_is_arm_dp(tap) && ir_left >= ARM_DP_IR_LENGTH)
            ir_left -= ARM_DP_IR_LENGTH;
        else if (!stranger)
            stranger = tap;
        else
            return fail(error, ERROR_UNSUPPORTED,
                        "cannot tell the IR lengths of this JTAG chain; use 'jtag newtap'");
    }
    if (stranger)
        stranger->ir_length = CLAMP(ir_left, 1, LONGEST_DISCOVERED_IR);
    return true;
}

bool jtag_chain_complete(JtagChain *chain, GError **error)
{
    unsigned declared = chain->taps->len, ir_left;
    if (!jtag_chain_reset(chain, error))
        return false;
    g_autoptr(GArray) idcodes = read_idcodes(chain, declared + 2, error);
    if (!idcodes || idcodes->len != declared + 1)
        return idcodes != NULL;
    if (!measure_ir(chain, idcodes->len, &ir_left, error))
        return false;
    for (unsigned i = 0; i < declared; i++)
        ir_left -= MIN(ir_left, ((const JtagTap *)chain->taps->pdata[i])->ir_length);
    JtagTap *tap = jtag_chain_add(chain, "auto0.tap");
    tap->ir_length = CLAMP(ir_left, 1, LONGEST_DISCOVERED_IR);
    g_message("JTAG tap: %s is not in the config; its IR has %u bits", tap->name, tap->ir_length);
    return true;
}
