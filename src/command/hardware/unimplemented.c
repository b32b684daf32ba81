/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * OpenOCD's commands that are not implemented. doc/configuration.md lists them. A row for a group
 * stands for all its subcommands that have no row of their own.
 */
#include "command/hardware/unimplemented.h"
#include "board/memory.h"
#include "command/hardware/groups.h"

bool handle_recorded(Call *call, G_GNUC_UNUSED GError **error)
{
    GHashTable *records = binding_of(call_board(call))->records;
    if (call->argc == 0)
        return call_return(call, "%s", (char *)g_hash_table_lookup(records, call->name) ?: "");
    char *words = g_strjoinv(" ", (char **)call->argv);
    g_debug("'%s %s' is recorded, and does nothing", call->name, words);
    g_hash_table_insert(records, g_strdup(call->name), words);
    return true;
}

enum {
    ABOUT_OTHER,
    ABOUT_FLASH,
};

/* With the subcommand, if the row stands for a group. */
static char *name_as_called(const Call *call)
{
    bool has_subcommand =
        call->argc > 0 && g_ascii_isalpha(call->argv[0][0]) && !strchr(call->command->name, ' ');
    return g_strjoin(" ", call->name, has_subcommand ? call->argv[0] : NULL, NULL);
}

bool handle_refused(Call *call, GError **error)
{
    g_autofree char *name = name_as_called(call);
    return fail(error, ERROR_UNSUPPORTED, "'%s' is not supported%s", name,
                call->command->variant == ABOUT_FLASH ? ". " FLASH_ADVICE : " by " PACKAGE_NAME);
}

/* In an event handler a notice, once; otherwise refused. */
static bool handle_skipped(Call *call, GError **error)
{
    Board *board = call_board(call);
    if (board->event_depth == 0)
        return handle_refused(call, error);
    g_autofree char *name = name_as_called(call);
    board_notice(board, "'%s' in an event handler is skipped: it is not supported", name);
    return true;
}

/* Of a family of cores or devices: in a config file its settings, later its actions. */
static bool handle_family(Call *call, GError **error)
{
    const Board *board = call_board(call);
    bool configuring = !board->initialized && !board->initializing;
    return (configuring ? handle_recorded : handle_skipped)(call, error);
}

#define UNIMPLEMENTED(name, handler, about)                                                        \
    {name, "...", NULL, 0, ANY_COUNT, STAGE_ANY, handler, about}
#define RECORDED(name) UNIMPLEMENTED(name, handle_recorded, ABOUT_OTHER)
#define SKIPPED(name) UNIMPLEMENTED(name, handle_skipped, ABOUT_OTHER)
#define FAMILY(name) UNIMPLEMENTED(name, handle_family, ABOUT_OTHER)
#define FLASH(name) UNIMPLEMENTED(name, handle_skipped, ABOUT_FLASH)
#define REFUSED(name) UNIMPLEMENTED(name, handle_refused, ABOUT_OTHER)

/* clang-format off */
static const Command commands[] = {
    RECORDED("etb config"), RECORDED("etm config"), RECORDED("jtag_flush_queue_sleep"),
    RECORDED("kinetis create_banks"), RECORDED("nand device"), RECORDED("pld device"),
    RECORDED("pld create"), RECORDED("poll_period"), RECORDED("tms_sequence"),
    RECORDED("tpiu init"), RECORDED("verify_ircapture"), RECORDED("verify_jtag"),

    FLASH("flash"), FLASH("nand"),
    FLASH("at91sam3"), FLASH("at91sam4"), FLASH("at91sam4l"), FLASH("at91samd"), FLASH("atsame5"),
    FLASH("atsamv"), FLASH("efm32"), FLASH("kinetis"), FLASH("kinetis_ke"), FLASH("lpc2000"),
    FLASH("max32xxx"), FLASH("msp432"), FLASH("niietcm4"), FLASH("nrf5"), FLASH("nrf51"),
    FLASH("numicro"), FLASH("psoc4"), FLASH("psoc5lp"), FLASH("psoc6"), FLASH("rp2xxx"),
    FLASH("rsl10"), FLASH("sim3x"), FLASH("stellaris"), FLASH("stm32f0x"), FLASH("stm32f1x"),
    FLASH("stm32f2x"), FLASH("stm32f3x"), FLASH("stm32f4x"), FLASH("stm32f7x"), FLASH("stm32g0x"),
    FLASH("stm32g4x"), FLASH("stm32h7x"), FLASH("stm32l0x"), FLASH("stm32l1x"), FLASH("stm32l4x"),
    FLASH("stm32l5x"), FLASH("stm32lx"), FLASH("stm32u5x"), FLASH("stm32wbx"), FLASH("stm32wlx"),
    FLASH("stmqspi"), FLASH("swm050"), FLASH("xmc4xxx"),

    /* Other devices on the board: logic, memory controllers and trace buffers. */
    FAMILY("at91sam9"), FAMILY("efinix"), FAMILY("etm_dummy"), FAMILY("gatemate"), FAMILY("gowin"),
    FAMILY("intel"), FAMILY("jtagspi"), FAMILY("lattice"), FAMILY("str9x"), FAMILY("virtex2"),

    REFUSED("adapter gpio"), REFUSED("etb"), REFUSED("etm"), REFUSED("fast_load"),
    REFUSED("fast_load_image"), REFUSED("ipdbg"), REFUSED("pld"), REFUSED("svf"),
    REFUSED("target_request"), REFUSED("virt2phys"), REFUSED("xsvf"),
    {0},
};

static const Command target_commands[] = {
    RECORDED("aarch64 maskisr"), RECORDED("aarch64 smp"), RECORDED("cortex_a dacrfixup"),
    RECORDED("cortex_a maskisr"), RECORDED("cortex_a smp"), RECORDED("cortex_m maskisr"),
    RECORDED("cortex_r4 maskisr"), RECORDED("aarch64 dbginit"), RECORDED("cortex_a dbginit"),
    RECORDED("cortex_r4 dbginit"), RECORDED("cortex_m smp"),

    FAMILY("aarch64"), FAMILY("arc"), FAMILY("arm11"), FAMILY("arm7_9"), FAMILY("cache_config"),
    FAMILY("cortex_a"), FAMILY("cortex_r4"), FAMILY("esp32"), FAMILY("riscv"), FAMILY("xtensa"),
    FAMILY("arm9"), FAMILY("arm920t"), FAMILY("cache"), FAMILY("esp"), FAMILY("mips32"),
    FAMILY("xscale"),

    SKIPPED("arm core_state"), SKIPPED("arm disassemble"), SKIPPED("arm mcr"), SKIPPED("arm mrc"),
    SKIPPED("arm reg"), SKIPPED("itm"), SKIPPED("rtt"),
    {0},
};
/* clang-format on */

static void free_names(Board *board, const Command *table)
{
    for (const Command *row = table; row->name; row++)
        g_hash_table_add(binding_of(board)->free_names, (char *)row->name);
}

void unimplemented_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    board_add_target_commands(session_board(session), target_commands, NULL);
    free_names(session_board(session), commands);
    free_names(session_board(session), target_commands);
}
