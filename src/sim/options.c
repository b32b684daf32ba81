/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/options.h"

#include "base/number.h"
#include "sim/boards/boards.h"

static const BoardModel *const boards[] = {
    &stm32f4_board,       &rp2040_board,      &rv32_board,       &rv64_board,
    &cortex_a7_board,     &cortex_a8_board,   &cortex_a9_board,  &cortex_a15_board,
    &cortex_r5_board,     &cortex_a53_board,  &cortex_a55_board, &cortex_a72_board,
    &rp2350_board,        &rp2350_wide_board, &cortex_m7_board,  &cortex_m33_board,
    &cortex_m33_ns_board, &stm32f1_board,     &stm32g0_board,    &stm32u5_board,
    &nrf52_board,         &psoc6_board,       &samd21_board};

enum {
    DEFAULT_CORE_HERTZ = 4000000,
    FASTEST_HERTZ = 1000000000,
    FASTEST_REAL_TIME_HERTZ = 16000000, /* beyond it the core could fall behind for good */
};

/* The options that take a value, as typed. */
typedef struct {
    char *board, *pcsr, *riscv, *core_clock, *wire_clock, *latency, *packet_size, *packet_count;
} Typed;

static void typed_clear(Typed *typed)
{
    g_free(typed->board);
    g_free(typed->pcsr);
    g_free(typed->riscv);
    g_free(typed->core_clock);
    g_free(typed->wire_clock);
    g_free(typed->latency);
    g_free(typed->packet_size);
    g_free(typed->packet_count);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

/* `names` ends with NULL. Without `text` the choice is the first. */
static bool choose(const char *text, const char *option, const char *const *names, unsigned *index,
                   GError **error)
{
    for (*index = 0; names[*index]; ++*index) {
        if (!text || g_str_equal(text, names[*index]))
            return true;
    }
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return fail(error, ERROR_INVALID, "%s must be one of %s, not '%s'", option, known, text);
}

/* Without `text` the value stays. */
static bool number(const char *text, const char *option, uint32_t min, uint32_t max,
                   uint32_t *value, GError **error)
{
    uint64_t parsed = *value;
    if (text && !parse_unsigned(text, option, min, max, &parsed, error))
        return false;
    *value = parsed;
    return true;
}

static bool interpret(const Typed *typed, Options *options, GError **error)
{
    static const char *const pcsr_names[] = {
        [PCSR_PRESENT] = "present", [PCSR_ABSENT] = "absent", [PCSR_STUB] = "stub", NULL};
    const char *board_names[G_N_ELEMENTS(boards) + 1] = {NULL};
    for (unsigned i = 0; i < G_N_ELEMENTS(boards); i++)
        board_names[i] = boards[i]->name;

    unsigned board, pcsr;
    uint32_t latency = 0, *core_hertz = &options->board.core_hertz;
    ProbeSettings *probe = &options->probe;
    if (!choose(typed->board, "--board", board_names, &board, error) ||
        !choose(typed->pcsr, "--pcsr", pcsr_names, &pcsr, error) ||
        !riscv_features_parse(typed->riscv, &options->board.riscv, error) ||
        !number(typed->core_clock, "--core-clock", 1000, FASTEST_HERTZ, core_hertz, error) ||
        !number(typed->wire_clock, "--wire-clock", 1000, FASTEST_HERTZ, &options->wire_hertz,
                error) ||
        !number(typed->latency, "--latency", 0, 10 * G_USEC_PER_SEC, &latency, error) ||
        !number(typed->packet_size, "--packet-size", 64, 1024, &probe->packet_size, error) ||
        !number(typed->packet_count, "--packet-count", 1, 255, &probe->packet_count, error))
        return false;
    if (*core_hertz > FASTEST_REAL_TIME_HERTZ && !options->board.lockstep)
        return fail(error, ERROR_INVALID, "a --core-clock above %d needs --lockstep",
                    FASTEST_REAL_TIME_HERTZ);

    options->model = boards[board];
    options->board.pcsr = pcsr;
    probe->latency = latency * MICROSECOND;
    probe->has_latency = typed->latency;
    return true;
}

bool options_parse(Options *options, GOptionGroup *group, int argc, char **argv, GError **error)
{
    g_auto(Typed) typed = {0};
    gboolean halted = false, lockstep = false, no_atomic_commands = false;
    const GOptionEntry entries[] = {
        {"board", 0, 0, G_OPTION_ARG_STRING, &typed.board, "The board (default stm32f4)", "NAME"},
        {"pcsr", 0, 0, G_OPTION_ARG_STRING, &typed.pcsr,
         "The PC sample register: present, absent or stub", "KIND"},
        {"riscv", 0, 0, G_OPTION_ARG_STRING, &typed.riscv, "What a RISC-V board has",
         "NAME=NUMBER,..."},
        {"core-clock", 0, 0, G_OPTION_ARG_STRING, &typed.core_clock,
         "Instructions a second (default 4000000)", "HZ"},
        {"halted", 0, 0, G_OPTION_ARG_NONE, &halted, "Start halted at the reset vector", NULL},
        {"lockstep", 0, 0, G_OPTION_ARG_NONE, &lockstep, "Let only the wire and link move time",
         NULL},
        {"wire-clock", 0, 0, G_OPTION_ARG_STRING, &typed.wire_clock,
         "Run the wire at this clock, whatever the host asks for", "HZ"},
        {"latency", 0, 0, G_OPTION_ARG_STRING, &typed.latency, "Round trip between host and probe",
         "MICROSECONDS"},
        {"packet-size", 0, 0, G_OPTION_ARG_STRING, &typed.packet_size, "The probe's packet size",
         "BYTES"},
        {"packet-count", 0, 0, G_OPTION_ARG_STRING, &typed.packet_count,
         "Packets that the probe can hold", "N"},
        {"no-atomic-commands", 0, 0, G_OPTION_ARG_NONE, &no_atomic_commands,
         "Leave out CMSIS-DAP's atomic commands", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(group, entries);

    g_autoptr(GOptionContext) context = g_option_context_new("FIRMWARE.elf");
    g_option_context_set_summary(context, "Simulates a board and its debug probe, until standard "
                                          "input closes.");
    g_option_context_set_main_group(context, group);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (argc != 2)
        return fail(error, ERROR_INVALID, "name one ELF file to run; see --help");

    *options = (Options){
        .board = {argv[1], DEFAULT_CORE_HERTZ, .starts_halted = halted, .lockstep = lockstep},
        .probe.lacks_atomic_commands = no_atomic_commands,
    };
    return interpret(&typed, options, error);
}
