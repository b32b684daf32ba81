/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/gdb_reply.h"

#include <string.h>

enum {
    SMALLEST_PACKET = 64,
    DEFAULT_PACKET = 256,
    LARGEST_PACKET = 16384,
};

/* Takes the next item of a list that semicolons divide. */
static bool take_item(GdbFields *list, GdbFields *item)
{
    if (gdb_fields_left(list) == 0)
        return false;
    const char *semicolon = memchr(list->next, ';', gdb_fields_left(list));
    *item = (GdbFields){list->next, semicolon ?: list->end};
    list->next = semicolon ? semicolon + 1 : list->end;
    return true;
}

GdbFeatures gdb_parse_features(const GString *reply)
{
    uint64_t size = DEFAULT_PACKET;
    bool has_description = false;
    for (GdbFields list = gdb_fields(reply), item; take_item(&list, &item);) {
        if (gdb_take_text(&item, "PacketSize="))
            gdb_take_number(&item, &size);
        else if (gdb_take_text(&item, "qXfer:features:read+"))
            has_description = true;
    }
    return (GdbFeatures){CLAMP(size, SMALLEST_PACKET, LARGEST_PACKET), has_description};
}

static void take_stop_detail(GdbFields *item, GdbStop *stop)
{
    if (gdb_take_text(item, "watch:") || gdb_take_text(item, "rwatch:") ||
        gdb_take_text(item, "awatch:"))
        stop->at_watchpoint = gdb_take_number(item, &stop->watch_address);
    else if (gdb_take_text(item, "swbreak:") || gdb_take_text(item, "hwbreak:"))
        stop->at_breakpoint = true;
}

bool gdb_parse_stop(const GString *packet, GdbStop *stop)
{
    GdbFields fields = gdb_fields(packet), item;
    uint8_t number;
    *stop = (GdbStop){0};
    if (gdb_take_text(&fields, "W"))
        stop->kind = GDB_EXITED;
    else if (gdb_take_text(&fields, "X"))
        stop->kind = GDB_KILLED;
    else if (!gdb_take_text(&fields, "S") && !gdb_take_text(&fields, "T"))
        return false;
    if (!gdb_take_hex(&fields, &number, 1))
        return false;
    stop->number = number;
    while (take_item(&fields, &item))
        take_stop_detail(&item, stop);
    return true;
}

char *gdb_parse_console_output(const GString *packet)
{
    GdbFields fields = gdb_fields(packet);
    if (!gdb_take_text(&fields, "O") || gdb_fields_left(&fields) % 2)
        return NULL;
    size_t size = gdb_fields_left(&fields) / 2;
    g_autofree char *text = g_malloc0(size + 1);
    return gdb_take_hex(&fields, text, size) ? g_steal_pointer(&text) : NULL;
}

/* "Enn" or "E.text". Data in hexadecimal has an even length, and no dot. */
bool gdb_is_error(const GString *reply)
{
    return reply->str[0] == 'E' && (reply->len == 3 || reply->str[1] == '.');
}

bool gdb_is_register_block(const GString *reply)
{
    return reply->len % 2 == 0 && strspn(reply->str, "0123456789abcdefABCDEFx") == reply->len;
}

size_t gdb_parse_memory(const GString *reply, void *bytes, size_t size)
{
    GdbFields fields = gdb_fields(reply);
    size_t count = reply->len / 2;
    return reply->len % 2 == 0 && count <= size && gdb_take_hex(&fields, bytes, count) ? count : 0;
}

bool gdb_parse_file_part(const GString *reply, GString *file, bool *last)
{
    *last = reply->str[0] == 'l';
    if (!*last && (reply->str[0] != 'm' || reply->len == 1))
        return false;
    g_string_append_len(file, reply->str + 1, (gssize)reply->len - 1);
    return true;
}
