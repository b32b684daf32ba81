/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What another GDB server answers, target descriptions included. */
#include "stand_ins/stand_ins.h"

#include "target/type.h"

static void use(Target *target)
{
    uint8_t memory[16];
    if (target_find_register(target, "pc")) {
        LINK_LOCKED(target->lock);
        const HaltOps *ops = target->type->halting;
        g_autoptr(Batch) batch = batch_new();
        HaltResult result;
        if (ops->halt(target, batch, NULL, NULL, &result, NULL) && result.outcome == HALT_SAMPLED)
            ops->resume(target, &result, NULL);
    }
    target_halt_quietly(target, NULL);
    target_read_memory(target, 0, 4, memory, sizeof memory, NULL);
    for (unsigned i = 0; i < MIN(target->registers->len, 4); i++)
        target_write_register(target, &g_array_index(target->registers, Register, i), 1, NULL);
    target_add_breakpoint(target, BREAK_BY_DEBUGGER, BREAK_HARDWARE, 0, 2, NULL);
    target_step(target, NULL);
    target_resume(target, NULL);
    target_poll(target, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GString) stream = gdb_frame_lines(bytes, size, "+");
    wire_load((const uint8_t *)stream->str, stream->len);

    g_autoptr(Adapter) adapter = adapter_new("gdb_remote", NULL);
    adapter_configure(adapter, "port", "1");
    JtagChain *chain = jtag_chain_new();
    chain->adapter = adapter;
    Target *target = target_new(target_type_find("gdb_remote"), "remote");
    target->tap = jtag_chain_add(chain, "remote");
    if (target_examine(target, NULL))
        use(target);
    target_detach(target);
    target_free(target);
    jtag_chain_free(chain);
    return 0;
}
