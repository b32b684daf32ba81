/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory as the core sees it, through its MMU and its caches: the core makes the accesses. */
#include "target/cortex_a/script.h"

enum {
    WORD = 4,
    STREAM_WORDS = 1024,
    SHORTEST_CACHE_LINE = 32,
    SCTLR_MMU_ON = 1 << 0,
};

typedef struct {
    uint64_t address;
    unsigned width;
    size_t size;
    uint8_t *into;       /* for a read */
    const uint8_t *from; /* for a write */
} Transfer;

static bool run_one(CortexA *core, uint32_t opcode, GError **error)
{
    g_autoptr(Script) script = script_new(core);
    script_execute(script, opcode);
    return script_run(script, error);
}

/* One access, made exactly once, as a device needs. */
static bool access_unit(CortexA *core, const Transfer *unit, GError **error)
{
    const Opcodes *opcodes = &core->architecture->opcodes;
    Endian endian = core->target.endian;
    g_autoptr(Script) before = script_new(core);
    script_set_register(before, REGISTER_ADDRESS, unit->address);
    if (unit->from)
        script_set_register(before, REGISTER_DATA, load_uint(unit->from, unit->size, endian));
    if (!script_run(before, error) ||
        !run_one(core, (unit->from ? opcodes->store : opcodes->load)[unit->size / 2], error))
        return false;
    if (!unit->into)
        return true;

    uint64_t value = 0;
    g_autoptr(Script) after = script_new(core);
    script_get_register(after, REGISTER_DATA, &value);
    if (!script_run(after, error))
        return false;
    store_uint(unit->into, unit->size, endian, value);
    return true;
}

/* In stream mode each access to the channel makes the core load or store the next word. */
static bool stream(CortexA *core, const Transfer *block, bool *kept_up, GError **error)
{
    const Opcodes *opcodes = &core->architecture->opcodes;
    Endian endian = core->target.endian;
    size_t count = block->size / WORD;
    g_autoptr(Script) script = script_new(core);
    script_set_register(script, REGISTER_ADDRESS, block->address);
    if (block->into) {
        script_execute(script, opcodes->load[WORD / 2]);
        script_execute(script, opcodes->transmit_data);
    }
    if (!script_run(script, error))
        return false;

    g_autoptr(Batch) batch = batch_new();
    script_add_mode(core, batch, true);
    if (opcodes->stream_load)
        batch_write(batch, core->base + DBG_ITR,
                    block->into ? opcodes->stream_load : opcodes->stream_store);
    if (block->into)
        batch_repeat(batch, ACCESS_READ, core->base + DBG_DTRTX, count - 1);
    for (size_t i = 0; block->from && i < count; i++)
        batch_write(batch, core->base + DBG_DTRRX, load_uint(block->from + WORD * i, WORD, endian));
    script_add_mode(core, batch, false);
    size_t status = batch_read(batch, core->base + DBG_DSCR);
    if (block->into)
        batch_read(batch, core->base + DBG_DTRTX);
    if (!script_run_raw(core, batch, status, kept_up, error))
        return false;
    for (size_t i = 0; block->into && i < count; i++)
        store_uint(block->into + WORD * i, WORD, endian, batch_word(batch, i + (i == status)));
    return true;
}

static bool move_bytes(CortexA *core, Transfer rest, GError **error)
{
    bool streams = true;
    while (rest.size > 0) {
        Transfer part = rest;
        part.size = MIN(rest.width, WORD);
        while (part.size > rest.size || rest.address % part.size)
            part.size /= 2;
        if (streams && part.size == WORD && rest.size >= 2 * WORD) {
            part.size = WORD * MIN(rest.size / WORD, STREAM_WORDS);
            if (!stream(core, &part, &streams, error))
                return false;
            if (!streams)
                continue;
        } else if (!access_unit(core, &part, error)) {
            return false;
        }
        rest.address += part.size;
        rest.size -= part.size;
        rest.into = rest.into ? rest.into + part.size : NULL;
        rest.from = rest.from ? rest.from + part.size : NULL;
    }
    return true;
}

/* What was written may be code, and instructions are not fetched through the data cache. */
static bool sync_caches(CortexA *core, const Transfer *written, GError **error)
{
    const Opcodes *opcodes = &core->architecture->opcodes;
    uint64_t lead = written->address % SHORTEST_CACHE_LINE;
    g_autoptr(Script) script = script_new(core);
    for (uint64_t offset = 0; offset < lead + written->size; offset += SHORTEST_CACHE_LINE) {
        script_set_register(script, REGISTER_ADDRESS, written->address - lead + offset);
        script_execute(script, opcodes->clean_line);
    }
    script_execute(script, opcodes->wait_for_memory);
    script_execute(script, opcodes->invalidate_code);
    script_execute(script, opcodes->wait_for_memory);
    return script_run(script, error);
}

static bool transfer_halted(CortexA *core, const Transfer *transfer, GError **error)
{
    if (!cortex_a_save_full_context(core, error))
        return false;
    core->stop.dirty |= REGISTER_BIT(REGISTER_ADDRESS) | REGISTER_BIT(REGISTER_DATA);
    return move_bytes(core, *transfer, error) &&
           (!transfer->from || !core->architecture->is_privileged(core) ||
            sync_caches(core, transfer, error));
}

static bool is_in_first_4_gib(const Transfer *transfer)
{
    return transfer->address <= UINT32_MAX && transfer->size - 1 <= UINT32_MAX - transfer->address;
}

static bool transfer_by_port(CortexA *core, const Transfer *transfer, GError **error)
{
    MemAp *ap = mem_ap_get(core->target.dap, core->settings.memory_ap);
    unsigned width = MIN(transfer->width, WORD);
    if (!is_in_first_4_gib(transfer))
        return fail(error, ERROR_UNSUPPORTED, "the access port reaches only the first 4 GiB");
    return transfer->into
               ? mem_ap_read(ap, transfer->address, width, transfer->into, transfer->size, error)
               : mem_ap_write(ap, transfer->address, width, transfer->from, transfer->size, error);
}

/* Removing a software breakpoint cannot wait, and has to reach the instruction cache. */
static bool restores_code(const CortexA *core, const Transfer *transfer)
{
    return transfer->from &&
           target_has_patched_code(&core->target, transfer->address, transfer->size);
}

static bool transfer_in_own_halt(CortexA *core, const Transfer *transfer, GError **error)
{
    Target *target = &core->target;
    if (core->capturing && !restores_code(core, transfer))
        return fail(error, ERROR_STATE,
                    "that takes a halt, which would disturb the capture; halt the core, or name an "
                    "access port with '%s memory_ap'",
                    target->type->name);
    if (!core->warned_of_halts)
        g_message("[%s] the core is halted for a moment at each access to its memory",
                  target->name);
    core->warned_of_halts = true;

    HaltResult result;
    g_autoptr(Batch) batch = batch_new();
    bool done = cortex_a_poll(core, error) &&
                cortex_a_begin_own_halt(core, batch, false, &result, error) &&
                transfer_halted(core, transfer, error);
    GError **first_error = done ? error : NULL;
    return cortex_a_end_own_halt(core, first_error) && cortex_a_release(core, first_error) && done;
}

static bool transfer_memory(CortexA *core, const Transfer *transfer, GError **error)
{
    if (transfer->size == 0)
        return true;
    if (!cortex_a_is_wide(core) && !is_in_first_4_gib(transfer))
        return fail(error, ERROR_INVALID, "the core has addresses of 32 bits");
    if (core->target.state == TARGET_HALTED || core->in_own_halt)
        return transfer_halted(core, transfer, error);
    if (core->settings.has_memory_ap && !restores_code(core, transfer))
        return transfer_by_port(core, transfer, error);
    return transfer_in_own_halt(core, transfer, error);
}

bool cortex_a_read_memory(Target *target, uint64_t address, unsigned width, void *bytes,
                          size_t size, GError **error)
{
    return transfer_memory(cortex_a(target), &(Transfer){address, width, size, .into = bytes},
                           error);
}

bool cortex_a_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                           size_t size, GError **error)
{
    return transfer_memory(cortex_a(target), &(Transfer){address, width, size, .from = bytes},
                           error);
}

bool cortex_a_read_code(CortexA *core, uint64_t address, unsigned size, uint32_t *opcode,
                        GError **error)
{
    uint8_t code[WORD] = {0};
    if (!transfer_halted(core, &(Transfer){address, size, size, .into = code}, error))
        return false;
    *opcode = load_uint(code, size, cortex_a_code_endian(core));
    return true;
}

static bool check_mmu_is_off(CortexA *core, GError **error)
{
    uint64_t control = SCTLR_MMU_ON;
    if (!cortex_a_save_context(core, error) ||
        (core->architecture->is_privileged(core) &&
         !cortex_a_get(core, REGISTER_SCTLR, &control, error)))
        return false;
    return !(control & SCTLR_MMU_ON) ||
           fail(error, ERROR_UNSUPPORTED,
                "the core reaches physical addresses only in a privileged mode with its MMU off; "
                "use a mem_ap target");
}

bool cortex_a_check_physical(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    if (target->type == &cortex_r4_type)
        return true;
    if (target->state == TARGET_HALTED)
        return check_mmu_is_off(core, error);
    return core->settings.has_memory_ap ||
           fail(error, ERROR_STATE, "for a physical address, halt the core or use a mem_ap target");
}
