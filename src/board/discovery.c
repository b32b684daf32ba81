/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/discovery.h"

#include "board/adapter.h"
#include "target/cortex_m/search.h"

#define CHIP_NAME "auto"
#define MAX_CORES 8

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

/* A port that stays silent may be on a multi-drop line, so it is called by each known ID. */
static bool connect_once(const Board *board, Dap *dap, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (dap_connect(dap, &failure))
        return true;
    bool silent = error_is(failure, ERROR_WIRE) && !board_uses_jtag(board);
    for (const ChipFamily *family = chip_families; silent && family->name; family++) {
        dap->target_select = family_target_select(family, 0);
        dap->multidrop = family->multidrop_ports > 0;
        if (dap->multidrop && dap_connect(dap, NULL))
            return true;
    }
    dap->multidrop = false;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static Dap *connect_port(Board *board, JtagTap *tap, GError **error)
{
    Dap *dap = dap_new(CHIP_NAME ".dap", tap);
    for (Nanoseconds deadline = clock_now() + WAKE_TIMEOUT;; clock_sleep(MILLISECOND)) {
        g_autoptr(GError) failure = NULL;
        if (connect_once(board, dap, &failure))
            return board_add_dap(board, dap);
        if (!worth_retrying(failure, deadline)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                       "cannot connect to %s: ", dap->name);
            dap_free(dap);
            return NULL;
        }
    }
}

static void set_chip_up(Chip *chip, Dap *dap)
{
    uint64_t ap;
    if (!mem_ap_find_ahb(dap, &ap, NULL) || !mem_ap_examine(mem_ap_get(dap, ap), NULL))
        return; /* examining the target will tell why */
    chip_recognise(chip, dap, ap);
    if (!chip->family)
        return;
    g_message("the chip is of the %s family", chip->family->name);
    g_autoptr(GError) failure = NULL;
    if (!chip_apply_settings(chip, clock_now() + WAKE_TIMEOUT, &failure) ||
        (chip->family->extends_reset && !sam_end_reset_extension(chip->ap, &failure)))
        g_warning("cannot set the chip up for debugging: %s", failure->message);
}

static Target *add_core(Board *board, Dap *dap)
{
    unsigned index = board->targets->len;
    g_autofree char *name = g_strdup_printf(CHIP_NAME ".cpu%.0u", index); /* 0 has no digit */
    BoardTarget *target = board_target_new(board, name, "cortex_m", target_type_find("cortex_m"));
    board_place_target(target, dap, dap->tap);
    target->target->core_id = index;
    board_add_target(board, target);
    return target->target;
}

/* The first finds its own access port when it is examined, also if it does not answer now. */
static void add_cores(Board *board, Dap *dap)
{
    uint64_t first;
    add_core(board, dap);
    if (!cortex_m_find_port(dap, &first, NULL))
        return;
    g_autoptr(GArray) ports = cortex_m_list_ports(dap, MAX_CORES);
    for (unsigned i = 0; i < ports->len; i++) {
        if (g_array_index(ports, uint64_t, i) == first)
            continue;
        Target *core = add_core(board, dap);
        core->has_ap = true;
        core->ap = g_array_index(ports, uint64_t, i);
    }
}

static void apply_family(Board *board, const ChipFamily *family, Dap *first)
{
    for (unsigned instance = 1; first->multidrop && instance < family->multidrop_ports;
         instance++) {
        g_autofree char *name = g_strdup_printf("%s%u", first->name, instance);
        Dap *dap = board_add_dap(board, dap_new(name, first->tap));
        dap->multidrop = true;
        dap->target_select = family_target_select(family, instance);
        add_core(board, dap);
    }
    const BoardTarget *main_core = board->targets->pdata[0];
    g_array_append_vals(main_core->ram_regions,
                        &(MemoryRange){family->code_ram, family->code_ram_size}, 1);
    if (family->smp && board->targets->len > 1)
        board_group_targets(board->targets);
}

bool board_discover_chip(Board *board, GError **error)
{
    JtagTap *tap = discover_port(board, error);
    Dap *dap = tap ? connect_port(board, tap, error) : NULL;
    if (!dap) {
        g_ptr_array_set_size(board->chain->taps, 0);
        return false;
    }
    g_message("no target is configured: looking for Cortex-M cores");
    set_chip_up(&board->chip, dap);
    add_cores(board, dap);
    if (board->chip.family)
        apply_family(board, board->chip.family, dap);
    board->current = board->targets->pdata[0];
    return true;
}
