/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/thumb.h"

#include "sim/bits.h"

/* QEMU's exception numbers. */
enum {
    TRAP_SVC = 2,
    TRAP_PREFETCH_ABORT = 3,
    TRAP_DATA_ABORT = 4,
    TRAP_BKPT = 7,
    TRAP_EXCEPTION_EXIT = 8,
};

enum {
    OPCODE_WFE = 0xBF20,
    OPCODE_WFI = 0xBF30,
    OPCODE_SEV = 0xBF40,
    LONGEST_IT_BLOCK = 4,
    IT_STATE_BITS = 0x0600FC00,
};

static unsigned opcode_at(Engine *engine, uint32_t address)
{
    const uint8_t *code = engine_code(engine, address);
    return code[0] | code[1] << 8;
}

static unsigned instruction_size(unsigned opcode)
{
    return opcode >= 0xE800 ? 4 : 2;
}

static bool is_it(unsigned opcode)
{
    return (opcode & 0xFF00) == 0xBF00 && (opcode & 0xF) != 0;
}

/* CPSIE and MSR. */
static bool may_unmask_interrupts(unsigned opcode)
{
    return (opcode & 0xFFF0) == 0xB660 || (opcode & 0xFFF0) == 0xF380;
}

/* An instruction that fails its condition takes a cycle like any other. */
static void book_skipped(Thumb *thumb, uint32_t next_to_run)
{
    for (; thumb->it_remaining > 0 && thumb->it_next != next_to_run; thumb->it_remaining--) {
        uint32_t address = thumb->it_next;
        thumb->it_next += instruction_size(opcode_at(thumb->engine, address));
        engine_book(thumb->engine, address);
    }
}

static void stop_before(Thumb *thumb, uint32_t address)
{
    thumb->pc = address;
    thumb->stopped = true;
    uc_emu_stop(thumb->engine->unicorn);
}

static void begin_it_block(Thumb *thumb, uint32_t address, unsigned opcode)
{
    if (thumb->breaks_at || thumb->engine->cycles + LONGEST_IT_BLOCK > thumb->limit) {
        thumb->entering_it_block = true;
        stop_before(thumb, address + 2);
    } else {
        thumb->it_remaining = LONGEST_IT_BLOCK - __builtin_ctz(opcode);
        thumb->it_next = address + 2;
    }
}

static void note_hint(Thumb *thumb, unsigned opcode)
{
    thumb->stop = opcode == OPCODE_WFI ? THUMB_WFI : opcode == OPCODE_WFE ? THUMB_WFE : THUMB_SEV;
    thumb_pause(thumb);
}

void thumb_before_instruction(uc_engine *unicorn G_GNUC_UNUSED, uint64_t address, uint32_t size,
                              void *context)
{
    Thumb *thumb = context;
    Engine *engine = thumb->engine;

    book_skipped(thumb, address);
    if (thumb->it_remaining > 0) {
        thumb->it_remaining--;
        thumb->it_next += size;
    } else if (engine->cycles >= thumb->limit) {
        stop_before(thumb, address);
        return;
    } else if (thumb->breaks_at && thumb->breaks_at(thumb->context, address)) {
        thumb->stop = THUMB_BREAKPOINT;
        stop_before(thumb, address);
        return;
    }

    unsigned opcode = opcode_at(engine, address);
    engine_book(engine, address);
    if (is_it(opcode))
        begin_it_block(thumb, address, opcode);
    else if (opcode == OPCODE_WFI || opcode == OPCODE_WFE || opcode == OPCODE_SEV)
        note_hint(thumb, opcode);
    else if (may_unmask_interrupts(opcode))
        thumb_pause(thumb);
}

static unsigned it_state(const Thumb *thumb)
{
    uint32_t epsr = engine_get32(thumb->engine, UC_ARM_REG_EPSR);
    return field(epsr, 15, 10) << 2 | field(epsr, 26, 25);
}

static void set_it_state(Thumb *thumb, unsigned state)
{
    uint32_t epsr = engine_get32(thumb->engine, UC_ARM_REG_EPSR);
    engine_set32(thumb->engine, UC_ARM_REG_EPSR,
                 merge(epsr, (state >> 2) << 10 | (state & 3) << 25, IT_STATE_BITS));
}

static ThumbStop explain_end(Thumb *thumb, uc_err result)
{
    Engine *engine = thumb->engine;
    thumb->pc = engine_get32(engine, UC_ARM_REG_PC);
    if (thumb->stop == THUMB_WFI || thumb->stop == THUMB_WFE)
        return thumb->stop;
    if (engine->trap == TRAP_SVC)
        return THUMB_SVC;
    if (engine->trap == TRAP_BKPT)
        return THUMB_BKPT;
    if (engine->trap == TRAP_PREFETCH_ABORT || engine->trap == TRAP_EXCEPTION_EXIT ||
        result == UC_ERR_FETCH_UNMAPPED || result == UC_ERR_FETCH_PROT)
        return THUMB_FETCH_ABORT;

    /* YIELD ends a run with the same result as an undefined instruction, but with the PC moved. */
    if (result == UC_ERR_INSN_INVALID)
        return thumb->pc == engine->last_address + 2 ? THUMB_PAUSED : THUMB_UNDEFINED;
    if (result == UC_ERR_OK && engine->trap == NO_TRAP)
        return thumb->stop;

    thumb->pc = engine->last_address;
    bool aborted = engine->trap == TRAP_DATA_ABORT || engine->trap == NO_TRAP;
    return aborted ? THUMB_DATA_ABORT : THUMB_UNDEFINED;
}

static ThumbStop run_until(Thumb *thumb, uint64_t limit)
{
    thumb->limit = limit;
    thumb->stop = THUMB_PAUSED;
    thumb->stopped = thumb->entering_it_block = false;

    uc_err result = engine_run(thumb->engine, thumb->pc | 1);
    thumb->it_remaining = 0;
    if (!thumb->stopped)
        return explain_end(thumb, result);

    /* Either way, what Unicorn left there is not to be trusted. */
    set_it_state(thumb,
                 thumb->entering_it_block ? opcode_at(thumb->engine, thumb->pc - 2) & 0xFF : 0);
    return thumb->stop;
}

/* Runs the next instruction of an IT block as a block of its own, after which Unicorn can stop. */
static ThumbStop step_in_it_block(Thumb *thumb, unsigned state)
{
    enum {
        CONDITION = 0xF0,
        MASK_FOR_ONE = 0x08,
    };

    uint32_t address = thumb->pc;
    if (thumb->breaks_at && thumb->breaks_at(thumb->context, address))
        return THUMB_BREAKPOINT;

    set_it_state(thumb, (state & CONDITION) | MASK_FOR_ONE);
    thumb->it_remaining = 1;
    thumb->it_next = address;
    ThumbStop stop = run_until(thumb, 0);

    if (thumb->pc != address || stop == THUMB_PAUSED)
        state = (state & 7) == 0 ? 0 : merge(state, state << 1, 0x1F);
    set_it_state(thumb, state);
    return stop;
}

ThumbStop thumb_run(Thumb *thumb, uint64_t cycles)
{
    unsigned state = it_state(thumb);
    if (state & 0xF)
        return step_in_it_block(thumb, state);
    return run_until(thumb, thumb->engine->cycles + cycles);
}
