/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A core's registers. */
#include "command/hardware/groups.h"

static const Register *register_at(const Target *core, unsigned index)
{
    return &g_array_index(core->registers, Register, index);
}

/* By name in any case, since scripts write both xPSR and xpsr; or by its number in the list. */
static const Register *find_register(const Target *core, const char *name, GError **error)
{
    uint64_t number;
    if (parse_unsigned(name, "", 0, UINT_MAX, &number, NULL) && number < core->registers->len)
        return register_at(core, number);
    const Register *reg = target_find_register(core, name);
    if (!reg)
        error_set(error, ERROR_INVALID, "target %s has no register '%s'", core->name, name);
    return reg;
}

static char *format_value(const Register *reg, uint64_t value)
{
    return g_strdup_printf("0x%0*" PRIx64, (int)(reg->bits + 7) / 8 * 2, value);
}

static char *read_value(Target *core, const Register *reg, GError **error)
{
    uint64_t value;
    return target_read_register(core, reg, &value, error) ? format_value(reg, value) : NULL;
}

static bool write_value(Target *core, const Register *reg, const char *text, GError **error)
{
    uint64_t value;
    return parse_unsigned(text, reg->name, 0, UINT64_MAX >> (64 - reg->bits), &value, error) &&
           target_write_register(core, reg, value, error);
}

static bool list_registers(Call *call, Target *core, GError **error)
{
    if (!target_poll(core, error))
        return false;
    call_print(call, "===== %s registers", arch_name(core->arch));
    for (unsigned i = 0; i < core->registers->len; i++) {
        const Register *reg = register_at(core, i);
        if (core->state != TARGET_HALTED) {
            call_print(call, "(%u) %s (/%u)", i, reg->name, reg->bits);
            continue;
        }
        g_autoptr(GError) cause = NULL;
        g_autofree char *value = read_value(core, reg, &cause);
        if (cause && !error_is(cause, ERROR_FAULT) && !error_is(cause, ERROR_UNSUPPORTED) &&
            !error_is(cause, ERROR_STATE)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        call_print(call, "(%u) %s (/%u): %s", i, reg->name, reg->bits, value ?: "unavailable");
    }
    return true;
}

static bool handle_reg(Call *call, GError **error)
{
    Target *core = call_core(call, error);
    if (!core)
        return false;
    if (call->argc == 0)
        return list_registers(call, core, error);
    const Register *reg = find_register(core, call->argv[0], error);
    bool writes = call->argc == 2 && !g_str_equal(call->argv[1], "force");
    if (!reg || (writes && !write_value(core, reg, call->argv[1], error)))
        return false;
    g_autofree char *value = read_value(core, reg, error);
    if (value)
        call_print(call, "%s (/%u): %s", reg->name, reg->bits, value);
    return value != NULL;
}

static bool handle_get_reg(Call *call, GError **error)
{
    if (call->argc == 2 && !g_str_equal(call->argv[0], "-force"))
        return call_fail_usage(call, error);
    Target *core = call_core(call, error);
    if (!core)
        return false;
    Jim_Obj *names = call->objects[call->argc - 1];
    g_autoptr(GString) pairs = g_string_new(NULL);
    for (int i = 0; i < Jim_ListLength(call->interp, names); i++) {
        const char *name = Jim_String(Jim_ListGetIndex(call->interp, names, i));
        const Register *reg = find_register(core, name, error);
        g_autofree char *value = reg ? read_value(core, reg, error) : NULL;
        if (!value)
            return false;
        g_string_append_printf(pairs, "%s%s %s", i ? " " : "", name, value);
    }
    return call_return(call, "%s", pairs->str);
}

static bool handle_set_reg(Call *call, GError **error)
{
    Jim_Obj *pairs = call->objects[0];
    int length = Jim_ListLength(call->interp, pairs);
    if (length % 2)
        return call_fail_usage(call, error);
    Target *core = call_core(call, error);
    for (int i = 0; core && i < length; i += 2) {
        const char *name = Jim_String(Jim_ListGetIndex(call->interp, pairs, i));
        const char *value = Jim_String(Jim_ListGetIndex(call->interp, pairs, i + 1));
        const Register *reg = find_register(core, name, error);
        if (!reg || !write_value(core, reg, value, error))
            return false;
    }
    return core != NULL;
}

static const Command commands[] = {
    {"get_reg", "[-force] NAMES", "Return a dict of registers.", 1, 2, STAGE_EXEC, handle_get_reg,
     0},
    {"reg", "[NAME|NUMBER [VALUE|force]]", "List the registers, or show or set one.", 0, 2,
     STAGE_EXEC, handle_reg, 0},
    {"set_reg", "DICT", "Set registers from a dict.", 1, 1, STAGE_EXEC, handle_set_reg, 0},
    {0},
};

void register_commands_register(Session *session)
{
    board_add_target_commands(session_board(session), commands, NULL);
}
