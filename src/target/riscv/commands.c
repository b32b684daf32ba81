/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Abstract commands are sent many to a batch, without polling. The first to fail blocks the rest
 * and leaves its error in abstractcs, so one read at the end checks them all.
 */
#include "target/riscv/hart.h"

#define DEFAULT_TIMEOUT (2 * SECOND)
#define LONGEST_WAIT (20 * MILLISECOND)
#define FIRST_WAIT_CYCLES 16
#define FEWEST_POLLS 50

/* abstractcs.cmderr */
enum {
    COMMAND_DONE,
    COMMAND_BUSY,
    COMMAND_UNSUPPORTED,
    COMMAND_EXCEPTION,
    COMMAND_NOT_HALTED,
};

Batch *commands_begin(const Hart *hart)
{
    Batch *batch = batch_new();
    hart_add_control(hart, batch, 0);
    batch_write(batch, DM_ABSTRACTCS, ABSTRACTCS_ERROR);
    return batch;
}

void commands_add(const Hart *hart, Batch *batch, uint32_t command)
{
    batch_write(batch, DM_COMMAND, command);
    batch_add(batch, (Access){.kind = ACCESS_SPIN, .count = hart->command_cycles});
}

void commands_add_program(const Hart *hart, Batch *batch, const uint32_t *code, unsigned count)
{
    for (unsigned i = 0; i <= count && i < hart->program_words; i++)
        batch_write(batch, DM_PROGBUF0 + i, i < count ? code[i] : INSTRUCTION_EBREAK);
}

void commands_add_argument(Batch *batch, unsigned index, unsigned bits, uint64_t value)
{
    for (unsigned word = 0; word < bits / 32; word++)
        batch_write(batch, DM_DATA0 + index * bits / 32 + word, value >> 32 * word);
}

static uint32_t transfer(unsigned regno, unsigned bits)
{
    return g_bit_nth_lsf(bits / 8, -1) << COMMAND_SIZE_SHIFT | COMMAND_TRANSFER | regno;
}

/* With no transfer, some modules still check the size and the register. */
void commands_add_run(const Hart *hart, Batch *batch)
{
    commands_add(hart, batch, (transfer(REGNO_X0, 32) & ~COMMAND_TRANSFER) | COMMAND_POSTEXEC);
}

void commands_add_write(const Hart *hart, Batch *batch, unsigned regno, unsigned bits,
                        uint64_t value, uint32_t flags)
{
    commands_add_argument(batch, 0, bits, value);
    commands_add(hart, batch, transfer(regno, bits) | COMMAND_WRITE | flags);
}

size_t commands_add_read(const Hart *hart, Batch *batch, unsigned regno, unsigned bits,
                         uint32_t flags)
{
    commands_add(hart, batch, transfer(regno, bits) | flags);
    size_t index = batch_read(batch, DM_DATA0);
    if (bits > 32)
        batch_read(batch, DM_DATA0 + 1);
    return index;
}

uint64_t commands_value(const Batch *batch, size_t index, unsigned bits)
{
    return batch_word(batch, index) |
           (bits > 32 ? (uint64_t)batch_word(batch, index + 1) << 32 : 0);
}

bool commands_succeeded(uint32_t abstractcs)
{
    return abstractcs & ABSTRACTCS_DATACOUNT &&
           !(abstractcs & (ABSTRACTCS_ERROR | ABSTRACTCS_BUSY));
}

bool commands_await_clear(Hart *hart, unsigned address, uint32_t busy, uint32_t *value,
                          GError **error)
{
    Nanoseconds deadline = clock_now() + (hart->settings->command_timeout ?: DEFAULT_TIMEOUT);
    for (unsigned polls = 0; *value & busy; polls++) {
        if (polls > FEWEST_POLLS && clock_now() > deadline)
            return fail(error, ERROR_TIMEOUT,
                        "the Debug Module does not finish an access; see 'riscv "
                        "set_command_timeout_sec'");
        if (!dmi_read(hart->dmi, address, value, error))
            return false;
    }
    return true;
}

bool commands_await(Hart *hart, GError **error)
{
    uint32_t abstractcs = ABSTRACTCS_BUSY;
    return commands_await_clear(hart, DM_ABSTRACTCS, ABSTRACTCS_BUSY, &abstractcs, error);
}

bool commands_slow_down(const Hart *hart, unsigned *cycles, Batch *batch, GError **error)
{
    if (*cycles > adapter_cycles_in(dmi_adapter(hart->dmi), LONGEST_WAIT)) {
        *cycles = 0;
        return fail(error, ERROR_TIMEOUT, "the Debug Module takes too long over each access");
    }
    *cycles = MAX(2 * *cycles, FIRST_WAIT_CYCLES);
    for (unsigned i = 0; i < batch->accesses->len; i++) {
        Access *access = &g_array_index(batch->accesses, Access, i);
        if (access->kind == ACCESS_SPIN)
            access->count = *cycles;
    }
    return true;
}

static bool explain(const Hart *hart, unsigned outcome, GError **error)
{
    switch (outcome) {
    case COMMAND_DONE:
        return true;
    case COMMAND_UNSUPPORTED:
        return fail(error, ERROR_UNSUPPORTED, "the Debug Module has no command for that");
    case COMMAND_EXCEPTION:
        return fail(error, ERROR_FAULT, "the hart answered with an exception");
    case COMMAND_NOT_HALTED:
        return fail(error, ERROR_STATE, "hart %u is not halted", hart->target.core_id);
    default:
        return fail(error, ERROR_FAULT, "the Debug Module answered with error %u", outcome);
    }
}

bool commands_run(Hart *hart, Batch *batch, GError **error)
{
    size_t last = batch_read(batch, DM_ABSTRACTCS);
    for (;;) {
        if (!dmi_run(hart->dmi, batch, error))
            return false;
        uint32_t abstractcs = batch_word(batch, last);
        if (!commands_await_clear(hart, DM_ABSTRACTCS, ABSTRACTCS_BUSY, &abstractcs, error))
            return false;
        if (!(abstractcs & ABSTRACTCS_DATACOUNT))
            return fail(error, ERROR_WIRE, "the Debug Module has gone off, or is locked");
        unsigned outcome = (abstractcs & ABSTRACTCS_ERROR) >> ABSTRACTCS_ERROR_SHIFT;
        if (outcome != COMMAND_BUSY)
            return explain(hart, outcome, error);
        if (!commands_slow_down(hart, &hart->command_cycles, batch, error))
            return false;
    }
}
