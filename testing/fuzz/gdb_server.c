/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What GDB sends to the server. */
#include "stand_ins/stand_ins.h"

#include "server/gdb/peer.h"

static Session *session_with_target(void)
{
    Session *session = session_new();
    g_autoptr(GError) error = NULL;
    if (!session_runf(session, &error,
                      "adapter driver remote_bitbang; transport select swd; swd newdap chip cpu;"
                      "dap create chip.dap -chain-position chip.cpu;"
                      "target create core cortex_m -dap chip.dap;"
                      "flash bank chip.flash stm32f2x 0x800 0x400 0 0 core"))
        g_error("%s", error->message);
    session_board(session)->initialized = true;
    return session;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const GdbSettings settings = {.memory_map = true, .target_description = true};
    static Session *session;
    session = session ?: session_with_target();
    BoardTarget *target = session_board(session)->current;
    target_free(target->target);
    target->target = memory_core_new(NULL, 0);

    g_autoptr(GPtrArray) peers = g_ptr_array_new();
    g_autoptr(GString) stream = gdb_frame_lines(bytes, size, "");
    client_send(&gdb_protocol, &(GdbService){session, &settings, target, .peers = peers},
                (const uint8_t *)stream->str, stream->len);
    return 0;
}
