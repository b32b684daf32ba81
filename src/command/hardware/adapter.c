/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the probe, and its settings. */
#include "board/adapter.h"
#include "board/discovery.h"
#include "command/hardware/groups.h"

static Adapter *call_adapter(const Call *call, GError **error)
{
    Adapter *adapter = call_board(call)->adapter;
    if (!adapter)
        error_set(error, ERROR_STATE, "'%s' needs 'adapter driver' first", call->name);
    return adapter;
}

static bool handle_driver(Call *call, GError **error)
{
    Board *board = call_board(call);
    if (board->adapter) {
        g_warning("Interface already configured, ignoring");
        return true;
    }
    Adapter *adapter = adapter_new(call->argv[0], error);
    return adapter && board_set_adapter(board, adapter, error);
}

static bool handle_name(Call *call, G_GNUC_UNUSED GError **error)
{
    const Adapter *adapter = call_board(call)->adapter;
    return call_return(call, "%s", adapter ? adapter->driver->name : "undefined");
}

static bool handle_list(Call *call, GError **error)
{
    call_print(call, "The following debug adapters are available:");
    for (unsigned i = 0; adapter_drivers[i]; i++)
        call_print(call, "%u: %s", i + 1, adapter_drivers[i]->name);

    g_autoptr(GPtrArray) probes = attached_probes(error);
    if (!probes)
        return false;
    call_print(call, "Attached probes:%s", probes->len ? "" : " none");
    for (unsigned i = 0; i < probes->len; i++) {
        g_autofree char *line = describe_probe(probes->pdata[i]);
        call_print(call, "  %s", line);
    }
    return true;
}

static bool handle_speed(Call *call, GError **error)
{
    Board *board = call_board(call);
    unsigned khz = 0;
    if (!arg_unsigned(call, 0, "the speed in kHz", 0, UINT32_MAX / 1000, &khz, error))
        return false;
    if (call->argc && khz == 0)
        board_notice(board, "adaptive clocking (RTCK) is not supported; the speed stays as it is");
    else if (call->argc && !board_set_speed(board, khz, error))
        return false;

    const Adapter *adapter = board->adapter;
    if (adapter)
        khz = adapter->is_open ? adapter->clock_hz / 1000 : adapter->speed_khz;
    else
        khz = board->speed_khz;
    call_print(call, "adapter speed: %u kHz", khz);
    return true;
}

/* The commands of the adapter layer's tables. `data` is the table, and the variant is the row. */

static bool handle_common_setting(Call *call, GError **error)
{
    Board *board = call_board(call);
    const AdapterSetting *setting = &adapter_settings[call->command->variant];
    if (board->adapter)
        return setting->set(board->adapter, call->argv, error);
    g_hash_table_insert(board->early_settings, (void *)setting, g_strdupv((char **)call->argv));
    return true;
}

static bool handle_driver_setting(Call *call, GError **error)
{
    const AdapterSetting *table = call->data;
    Adapter *adapter = call_adapter(call, error);
    if (!adapter)
        return false;
    if (adapter->driver->settings != table)
        return fail(error, ERROR_STATE, "'%s' does not apply to the adapter in use, %s", call->name,
                    adapter->driver->name);
    return table[call->command->variant].set(adapter, call->argv, error);
}

static void *keep(Board *board, void *block)
{
    g_ptr_array_add(binding_of(board)->owned, block);
    return block;
}

static void register_settings(Board *board, const char *group, const AdapterSetting *table,
                              Stage stage, CommandHandler handler)
{
    for (const AdapterSetting *setting = table; setting && setting->name; setting++) {
        Command *row = keep(board, g_new0(Command, 2));
        *row = (Command){keep(board, g_strconcat(group, " ", setting->name, NULL)),
                         setting->usage,
                         setting->help,
                         setting->min_words,
                         setting->max_words,
                         stage,
                         handler,
                         (int)(setting - table)};
        command_register(binding_of(board)->session, row, (void *)table);

        /* Each has been, or in 0.12 still is, spelt as one word: cmsis_dap_vid_pid. */
        CommandAlias *alias = keep(board, g_new0(CommandAlias, 2));
        alias->name = g_strdelimit(keep(board, g_strdup(row->name)), "- ", '_');
        alias->command = row->name;
        if (table != adapter_settings)
            command_register_aliases(binding_of(board)->session, alias);
    }
}

static const Command commands[] = {
    {"adapter driver", "NAME", "Choose the kind of probe.", 1, 1, STAGE_CONFIG, handle_driver, 0},
    {"adapter list", "", "List the drivers, and the probes that are attached.", 0, 0, STAGE_ANY,
     handle_list, 0},
    {"adapter name", "", "Return the name of the driver in use.", 0, 0, STAGE_ANY, handle_name, 0},
    {"adapter speed", "[KHZ]", "Show or set the clock of the wire.", 0, 1, STAGE_ANY, handle_speed,
     0},
    {"jtag_rclk", "[KHZ]", "Set the clock to KHZ, the fallback: there is no adaptive clocking.", 0,
     1, STAGE_ANY, handle_speed, 0},
    {0},
};

static const CommandAlias aliases[] = {
    {"interface", "adapter driver", true},
    {"interface_list", "adapter list", true},
    {"adapter_khz", "adapter speed", true},
    {"jtag_khz", "adapter speed", true},
    {"adapter_name", "adapter name", true},
    {"cmsis_dap_serial", "adapter serial", true},
    {"ftdi_serial", "adapter serial", true},
    {"hla_serial", "adapter serial", true},
    {"jlink serial", "adapter serial", true},
    {"st-link serial", "adapter serial", true},
    {"cmsis_dap_usb", "cmsis-dap usb", false},
    {"ftdi_location", "adapter usb location", true},
    {0},
};

void adapter_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    register_settings(session_board(session), "adapter", adapter_settings, STAGE_CONFIG,
                      handle_common_setting);
    /* At any stage: reset handlers drive an FTDI chip's signals. */
    for (const AdapterDriver *const *driver = adapter_drivers; *driver; driver++)
        register_settings(session_board(session), (*driver)->name, (*driver)->settings, STAGE_ANY,
                          handle_driver_setting);
    command_register_aliases(session, aliases);
}
