/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading, writing and loading. */
#include "board/memory.h"
#include "server/gdb/peer.h"

#define ACCESS_WIDTH 4

enum {
    AS_HEX,
    AS_BINARY,
};

static bool read_memory(GdbRequest *request, GError **error)
{
    Target *target = request->peer->target;
    uint64_t address, size;
    if (!gdb_take_range(&request->fields, &address, &size) || gdb_fields_left(&request->fields))
        return gdb_fail_malformed(error);
    uint8_t bytes[GDB_PACKET_SIZE / 2];
    size = MIN(size, sizeof bytes);

    /* Unwinding a stack, GDB reads wherever a stale pointer leads. That is no news for the log. */
    g_autoptr(GError) failure = NULL;
    if (!target_read_memory(target, address, ACCESS_WIDTH, bytes, size, &failure)) {
        g_debug("%s", failure->message);
        g_string_assign(request->reply, "E0e");
        return true;
    }
    target_hide_breakpoints(target, address, bytes, size);
    gdb_append_hex(request->reply, bytes, size);
    return true;
}

static bool write_memory(GdbRequest *request, GError **error)
{
    GdbFields *fields = &request->fields;
    uint64_t address, size;
    uint8_t bytes[GDB_PACKET_SIZE / 2];
    if (!gdb_take_range(fields, &address, &size) || !gdb_take_text(fields, ":"))
        return gdb_fail_malformed(error);
    bool binary = request->variant == AS_BINARY;
    if (binary ? gdb_fields_left(fields) != size
               : !gdb_take_hex(fields, bytes, size) || gdb_fields_left(fields))
        return gdb_fail_malformed(error);
    const void *data = binary ? (const void *)fields->next : bytes;
    return (size == 0 ||
            board_write_memory(request->peer->service->target, address, data, size, error)) &&
           gdb_reply_ok(request);
}

/* Nothing is erased. What counts is whether flash holds the bytes that follow. */
static bool erase_flash(GdbRequest *request, G_GNUC_UNUSED GError **error)
{
    GdbPeer *peer = request->peer;
    if (peer->flash_stage == FLASH_IDLE) {
        board_fire(peer->service->target, "gdb-flash-erase-start");
        board_fire(peer->service->target, "gdb-flash-erase-end");
    }
    peer->flash_stage = FLASH_ERASING;
    return gdb_reply_ok(request);
}

static bool write_flash(GdbRequest *request, GError **error)
{
    GdbFields *fields = &request->fields;
    uint64_t address;
    if (!gdb_take_number(fields, &address) || !gdb_take_text(fields, ":"))
        return gdb_fail_malformed(error);
    if (request->peer->flash_stage != FLASH_WRITING)
        board_fire(request->peer->service->target, "gdb-flash-write-start");
    request->peer->flash_stage = FLASH_WRITING;
    return board_load_memory(request->peer->service->target, address, (const uint8_t *)fields->next,
                             gdb_fields_left(fields), &(bool){false}, error) &&
           gdb_reply_ok(request);
}

static bool finish_flash(GdbRequest *request, GError **error)
{
    FlashStage stage = request->peer->flash_stage;
    request->peer->flash_stage = FLASH_IDLE;
    if (stage == FLASH_ERASING)
        return fail(error, ERROR_UNSUPPORTED, "flash was not erased; do that with your usual tool");
    board_fire(request->peer->service->target, "gdb-flash-write-end");
    return gdb_reply_ok(request);
}

const GdbPacket gdb_memory_packets[] = {
    {"m", read_memory, 0},
    {"M", write_memory, AS_HEX},
    {"X", write_memory, AS_BINARY},
    {"vFlashErase:", erase_flash, 0},
    {"vFlashWrite:", write_flash, 0},
    {"vFlashDone", finish_flash, 0},
    {0},
};
