/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/discovery.h"

#include "board/adapter.h"

#define CHIP_NAME "auto"
#define RP2040_CORE_0 0x01002927u

char *describe_probe(const AttachedProbe *probe)
{
    return g_strdup_printf("%-9s %04x:%04x  location %s  serial %s  %s", probe->driver,
                           probe->id.vendor, probe->id.product, probe->location,
                           *probe->serial ? probe->serial : "unknown", probe->product);
}

static bool is_wanted(const Board *board, const AttachedProbe *probe)
{
    UsbDevice device = {
        .product = probe->product, .serial = probe->serial, .location = probe->location};
    UsbFilter filter = {
        .product = board_early_setting(board, "usb product_name"),
        .serial = board_early_setting(board, "serial"),
        .location = board_early_setting(board, "usb location"),
    };
    return usb_device_is_wanted(&device, &filter);
}

bool board_discover_adapter(Board *board, GError **error)
{
    g_autoptr(GPtrArray) probes = attached_probes(error);
    if (!probes)
        return false;
    g_autoptr(GString) list = g_string_new(NULL);
    const AttachedProbe *chosen = NULL;
    unsigned candidates = 0;
    for (unsigned i = 0; i < probes->len; i++) {
        const AttachedProbe *probe = probes->pdata[i];
        g_autofree char *line = describe_probe(probe);
        g_string_append_printf(list, "\n  %s", line);
        if (probe->safe_unasked && is_wanted(board, probe)) {
            chosen = probe;
            candidates++;
        }
    }
    if (probes->len == 0)
        return fail(error, ERROR_LINK,
                    "no probe is attached, and no config file names one; plug one in, or try "
                    "'-f board/sim.cfg' for the simulated board");
    if (!chosen)
        return fail(error, ERROR_LINK,
                    "no attached probe fits; an FTDI chip needs its interface file (-f), which "
                    "says how its pins are wired:%s",
                    list->str);
    if (candidates > 1)
        return fail(error, ERROR_LINK,
                    "several probes are attached; choose one with 'adapter serial' or 'adapter "
                    "usb location':%s",
                    list->str);

    g_message("using the %s probe at %s: %s", chosen->driver, chosen->location, chosen->product);
    board_transport(board, "swd"); /* which every Cortex-M board has, unlike JTAG */
    /* A J-Link starts in JTAG, which many Cortex-M chips and built-in probes lack. */
    if (!board->transport)
        board->transport = "swd";
    Adapter *adapter = attached_probe_adapter(chosen, error);
    return adapter && board_set_adapter(board, adapter, error);
}

static JtagTap *discover_port(Board *board, GError **error)
{
    JtagChain *chain = board->chain;
    if (!board_uses_jtag(board) || !board->adapter->driver->clocks)
        return jtag_chain_add(chain, CHIP_NAME ".cpu");
    if (!jtag_chain_reset(chain, error) || !jtag_chain_discover(chain, error))
        return NULL;
    for (unsigned i = 0; i < chain->taps->len; i++) {
        if (jtag_tap_is_arm_dp(chain->taps->pdata[i]))
            return chain->taps->pdata[i];
    }
    error_set(error, ERROR_UNSUPPORTED,
              "the JTAG chain has no Arm debug port; name the chip's config file with -f");
    return NULL;
}

void board_discover_neighbours(Board *board)
{
    JtagChain *chain = board->chain;
    if (!board->adapter->driver->clocks || board->routed_taps->len > 0)
        return;
    if (board->daps->len == 0 && board->targets->len > 0)
        jtag_chain_complete(chain, NULL);
    if (board->daps->len == 0 || chain->taps->len != 1)
        return;
    JtagChain *found = jtag_chain_new();
    found->adapter = board->adapter;
    bool known = jtag_chain_reset(found, NULL) && jtag_chain_discover(found, NULL);
    unsigned port = 0;
    while (port < found->taps->len && !jtag_tap_is_arm_dp(found->taps->pdata[port]))
        port++;
    for (unsigned i = 0; known && port < found->taps->len && i < found->taps->len; i++) {
        const JtagTap *other = found->taps->pdata[i];
        if (i == port)
            continue;
        jtag_chain_add(chain, other->name)->ir_length = other->ir_length;
        g_ptr_array_insert(chain->taps, i,
                           g_ptr_array_steal_index(chain->taps, chain->taps->len - 1));
        g_message("JTAG tap: %s is not in the config; its IR has %u bits", other->name,
                  other->ir_length);
    }
    jtag_chain_free(found);
}

/* A multi-drop port is silent until it is called by its ID, so that has to be guessed. */
static void try_multidrop(Dap *dap)
{
    g_autoptr(GError) failure = NULL;
    if (dap_connect(dap, &failure) || !error_is(failure, ERROR_WIRE))
        return;
    dap->multidrop = true;
    dap->target_select = RP2040_CORE_0;
    dap->multidrop = dap_connect(dap, NULL);
}

bool board_discover_core(Board *board, GError **error)
{
    JtagTap *tap = discover_port(board, error);
    if (!tap) {
        g_ptr_array_set_size(board->chain->taps, 0);
        return false;
    }
    g_message("no target is configured: looking for a Cortex-M");
    BoardTarget *target =
        board_target_new(board, CHIP_NAME ".cpu", "cortex_m", target_type_find("cortex_m"));
    board_place_target(target, board_add_dap(board, CHIP_NAME ".dap", tap), tap);
    board_add_target(board, target);
    if (!board_uses_jtag(board))
        try_multidrop(target->dap);
    return true;
}
