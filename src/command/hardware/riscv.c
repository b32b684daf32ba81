/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `riscv` commands. */
#include "board/scan.h"
#include "command/hardware/groups.h"
#include "command/hardware/unimplemented.h"
#include "target/riscv/debug_registers.h"

#define LONGEST_TIMEOUT_SECONDS 86400
#define LAST_CSR 0xFFF
#define LAST_MODULE_ADDRESS 0x7FFFFFFF

enum {
    COMMAND_TIMEOUT,
    RESET_TIMEOUT,
};

enum {
    READ,
    WRITE,
};

static Target *call_hart(const Call *call, GError **error)
{
    const BoardTarget *target = board_call_target(call, error);
    if (!target)
        return NULL;
    if (target->target && target->target->type == &riscv_type)
        return target->target;
    error_set(error, ERROR_INVALID, "target %s is not a RISC-V hart", target->name);
    return NULL;
}

/* Config files give these once, for all harts. */
static RiscvSettings *shared_settings(const Call *call)
{
    return &call_board(call)->riscv;
}

static bool handle_timeout(Call *call, GError **error)
{
    RiscvSettings *settings = shared_settings(call);
    unsigned seconds = 0;
    if (!arg_unsigned(call, 0, "the time in seconds", 1, LONGEST_TIMEOUT_SECONDS, &seconds, error))
        return false;
    *(call->command->variant == RESET_TIMEOUT ? &settings->reset_timeout
                                              : &settings->command_timeout) = seconds * SECOND;
    return true;
}

static bool handle_mem_access(Call *call, GError **error)
{
    static const char *const names[] = {[PATH_PROGRAM_BUFFER] = "progbuf",
                                        [PATH_SYSTEM_BUS] = "sysbus",
                                        [PATH_ABSTRACT] = "abstract",
                                        NULL};
    Target *hart = call_hart(call, error);
    MemoryOrder order = {.count = call->argc};
    for (unsigned i = 0; hart && i < call->argc; i++) {
        if (!arg_choice(call, i, "the method", names, &order.paths[i], error))
            return false;
    }
    if (hart)
        riscv_set_memory_order(hart, order);
    return hart != NULL;
}

static bool handle_prefer_sba(Call *call, GError **error)
{
    static const MemoryOrder bus_first = {{PATH_SYSTEM_BUS, PATH_PROGRAM_BUFFER, PATH_ABSTRACT},
                                          PATH_COUNT};
    Target *hart = call_hart(call, error);
    bool on = false;
    if (!hart || !arg_switch(call, 0, "the preference", &on, error))
        return false;
    riscv_set_memory_order(hart, on ? bus_first : (MemoryOrder){0});
    return true;
}

static bool handle_ebreak(Call *call, GError **error)
{
    RiscvSettings *settings = shared_settings(call);
    unsigned bit = call->command->variant;
    bool on = true;
    if (!arg_switch(call, 0, "halting", &on, error))
        return false;
    settings->ignored_ebreaks = (settings->ignored_ebreaks & ~bit) | (on ? 0 : bit);
    return true;
}

static bool handle_set_ir(Call *call, GError **error)
{
    static const char *const names[] = {"dtmcs", "dmi", "idcode", NULL};
    DmiInstructions *instructions = &shared_settings(call)->instructions;
    unsigned which = 0, unused; /* a reset selects IDCODE, whatever its instruction */
    unsigned *const places[] = {&instructions->dtmcs, &instructions->dmi, &unused};
    return arg_choice(call, 0, "the register", names, &which, error) &&
           arg_unsigned(call, 1, "the instruction", 1, UINT_MAX, places[which], error);
}

/* NUMBER, NUMBER=NAME or FIRST-LAST. */
static bool expose(Target *hart, const char *item, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(item, "-=", 2);
    bool named = strchr(item, '=') != NULL;
    uint64_t first, last;
    if (!parse_unsigned(parts[0] ?: "", "a CSR's number", 0, LAST_CSR, &first, error) ||
        !parse_unsigned(parts[parts[1] && !named], "a CSR's number", first, LAST_CSR, &last, error))
        return false;
    if (named && !g_regex_match_simple("^\\w+\\z", parts[1], G_REGEX_RAW, 0))
        return fail(error, ERROR_INVALID, "'%s' cannot be a register's name", parts[1]);
    for (unsigned number = first; number <= last; number++) {
        g_autofree char *name =
            named ? g_strconcat("csr_", parts[1], NULL) : g_strdup_printf("csr%u", number);
        riscv_expose_csr(hart, number, name);
    }
    return true;
}

static bool handle_expose_csrs(Call *call, GError **error)
{
    Target *hart = call_hart(call, error);
    if (!hart)
        return false;
    g_autofree char *list = g_strjoinv(",", (char **)call->argv);
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        if (!expose(hart, g_strstrip(*item), error))
            return false;
    }
    return true;
}

static bool access_module(Call *call, unsigned address, unsigned value_index, GError **error)
{
    Target *hart = call_hart(call, error);
    bool write = call->command->variant == WRITE;
    unsigned value = 0;
    if (!hart || !arg_unsigned(call, value_index, "the value", 0, UINT32_MAX, &value, error) ||
        !board_prepare_chain(call_board(call), error) ||
        !riscv_access_module(hart, address, write, &value, error))
        return false;
    return write || call_return(call, "0x%x", value);
}

static bool handle_dmi(Call *call, GError **error)
{
    unsigned address = 0;
    return arg_unsigned(call, 0, "the address", 0, LAST_MODULE_ADDRESS, &address, error) &&
           access_module(call, address, 1, error);
}

static bool handle_authdata(Call *call, GError **error)
{
    return access_module(call, DM_AUTHDATA, 0, error);
}

/* Ignoring this one would send every scan to the wrong register. */
static bool handle_tunnel(Call *call, GError **error)
{
    return g_str_equal(call->argv[0], "0") || handle_refused(call, error);
}

static const Command commands[] = {
    {"riscv authdata_read", "", "Return the Debug Module's authdata.", 0, 0, STAGE_EXEC,
     handle_authdata, READ},
    {"riscv authdata_write", "VALUE", "Write authdata, to unlock the Debug Module.", 1, 1,
     STAGE_EXEC, handle_authdata, WRITE},
    {"riscv dmi_read", "ADDRESS", "Return a register of the Debug Module.", 1, 1, STAGE_EXEC,
     handle_dmi, READ},
    {"riscv dmi_write", "ADDRESS VALUE", "Write a register of the Debug Module.", 2, 2, STAGE_EXEC,
     handle_dmi, WRITE},
    {"riscv expose_csrs", "NUMBER[=NAME]|FIRST-LAST[,...]", "Show more CSRs as registers.", 1,
     ANY_COUNT, STAGE_CONFIG, handle_expose_csrs, 0},
    {"riscv set_command_timeout_sec", "SECONDS", "Set how long an access may take.", 1, 1,
     STAGE_ANY, handle_timeout, COMMAND_TIMEOUT},
    {"riscv set_ebreakm", "on|off", "Set whether ebreak halts in machine mode.", 1, 1, STAGE_ANY,
     handle_ebreak, DCSR_EBREAKM},
    {"riscv set_ebreaks", "on|off", "Set whether ebreak halts in supervisor mode.", 1, 1, STAGE_ANY,
     handle_ebreak, DCSR_EBREAKS},
    {"riscv set_ebreaku", "on|off", "Set whether ebreak halts in user mode.", 1, 1, STAGE_ANY,
     handle_ebreak, DCSR_EBREAKU},
    {"riscv set_ir", "dtmcs|dmi|idcode INSTRUCTION", "Set the JTAG instruction for a register.", 2,
     2, STAGE_CONFIG, handle_set_ir, 0},
    {"riscv set_mem_access", "progbuf|sysbus|abstract...",
     "Set the ways to memory, in the order to try them.", 1, PATH_COUNT, STAGE_ANY,
     handle_mem_access, 0},
    {"riscv set_prefer_sba", "on|off", "Try the system bus before the program buffer.", 1, 1,
     STAGE_ANY, handle_prefer_sba, 0},
    {"riscv set_reset_timeout_sec", "SECONDS", "Set how long a hart may take to leave reset.", 1, 1,
     STAGE_ANY, handle_timeout, RESET_TIMEOUT},
    {"riscv use_bscan_tunnel", "...", NULL, 1, ANY_COUNT, STAGE_ANY, handle_tunnel, 0},
    {0},
};

void riscv_commands_register(Session *session)
{
    board_add_target_commands(session_board(session), commands, NULL);
}
