/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands for one family of cores. */
#include "command/hardware/groups.h"
#include "target/cortex_a/driver.h"
#include "target/cortex_m/driver.h"
#include "target/cortex_m/vector_catch.h"

static BoardTarget *call_cortex_m(const Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    if (!target || (target->target && target->target->type == &cortex_m_type))
        return target;
    error_set(error, ERROR_INVALID, "target %s is not a Cortex-M", target->name);
    return NULL;
}

static bool handle_reset_config(Call *call, GError **error)
{
    static const char *const ways[] = {
        [SOFT_RESET_SYSTEM] = "sysresetreq", [SOFT_RESET_CORE] = "vectreset", NULL};
    const BoardTarget *target = call_cortex_m(call, error);
    if (!target)
        return false;
    unsigned way = target->target->soft_reset;
    if (!arg_choice(call, 0, "the kind of reset", ways, &way, error))
        return false;
    target->target->soft_reset = way;
    call_print(call, "cortex_m reset_config %s", ways[way]);
    return true;
}

static const struct {
    const char *name;
    VectorCatch bit;
} vectors[] = {
    {"hard_err", CATCH_HARD_FAULT}, {"int_err", CATCH_INTERRUPT_ERROR},
    {"bus_err", CATCH_BUS_FAULT},   {"state_err", CATCH_STATE_ERROR},
    {"chk_err", CATCH_CHECK_ERROR}, {"nocp_err", CATCH_NO_COPROCESSOR},
    {"mm_err", CATCH_MEMORY_FAULT}, {"reset", CATCH_RESET},
};

static bool parse_vectors(const Call *call, unsigned *catches, GError **error)
{
    for (unsigned i = 0; i < call->argc; i++) {
        const char *word = call->argv[i];
        unsigned bits = 0;
        for (size_t row = 0; row < G_N_ELEMENTS(vectors); row++) {
            if (g_str_equal(word, vectors[row].name) || g_str_equal(word, "all"))
                bits |= vectors[row].bit;
        }
        if (!bits && !g_str_equal(word, "none"))
            return fail(error, ERROR_INVALID, "there is no vector '%s'; '%s' lists them", word,
                        call->name);
        *catches |= bits;
    }
    return true;
}

static bool handle_vector_catch(Call *call, GError **error)
{
    BoardTarget *target = call_cortex_m(call, error);
    Target *core = target ? board_target_ready(target, error) : NULL;
    unsigned catches = 0;
    if (!core || !parse_vectors(call, &catches, error) ||
        (call->argc > 0 && !cortex_m_set_vector_catches(core, catches, error)) ||
        !cortex_m_get_vector_catches(core, &catches, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(vectors); i++)
        call_print(call, "%9s: %s", vectors[i].name, catches & vectors[i].bit ? "catch" : "ignore");
    return true;
}

static CortexASettings *call_cortex_a(const Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    CortexASettings *settings = target && target->target ? cortex_a_settings(target->target) : NULL;
    if (target && !settings)
        error_set(error, ERROR_INVALID, "target %s is not a Cortex-A or Cortex-R", target->name);
    return settings;
}

static bool handle_memory_ap(Call *call, GError **error)
{
    CortexASettings *settings = call_cortex_a(call, error);
    if (!settings)
        return false;
    if (call->argc == 1) {
        bool named = !g_str_equal(call->argv[0], "none");
        if (named && !parse_unsigned(call->argv[0], "the access port", 0, UINT64_MAX,
                                     &settings->memory_ap, error))
            return false;
        settings->has_memory_ap = named;
        return true;
    }
    return settings->has_memory_ap ? call_return(call, "%" PRIu64, settings->memory_ap)
                                   : call_return(call, "none");
}

static bool handle_pmu_base(Call *call, GError **error)
{
    CortexASettings *settings = call_cortex_a(call, error);
    return settings &&
           parse_unsigned(call->argv[0], "the address", 1, UINT32_MAX, &settings->pmu_base, error);
}

#define MEMORY_AP(family)                                                                          \
    {family " memory_ap",                                                                          \
     "[AP|none]",                                                                                  \
     "Show or set the access port that reaches memory while the core runs.",                       \
     0,                                                                                            \
     1,                                                                                            \
     STAGE_ANY,                                                                                    \
     handle_memory_ap,                                                                             \
     0}

static const Command commands[] = {
    MEMORY_AP("aarch64"),
    MEMORY_AP("cortex_a"),
    MEMORY_AP("cortex_r4"),
    {"aarch64 pmu_base", "ADDRESS", "Set where the core's PMU is, if the ROM table does not say.",
     1, 1, STAGE_ANY, handle_pmu_base, 0},
    {"cortex_m reset_config", "[sysresetreq|vectreset]",
     "Show or set how the core is reset without SRST.", 0, 1, STAGE_ANY, handle_reset_config, 0},
    {"cortex_m vector_catch", "[all|none|VECTOR...]", "Show or set the faults that halt the core.",
     0, ANY_COUNT, STAGE_EXEC, handle_vector_catch, 0},
    {0},
};

void core_commands_register(Session *session)
{
    board_add_target_commands(session_board(session), commands, NULL);
}
