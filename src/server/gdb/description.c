/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/gdb/description.h"

#include "server/gdb/peer.h"

#include <inttypes.h>

#define XML_HEADER "<?xml version=\"1.0\"?>\n"

enum {
    TARGET_DESCRIPTION,
    MEMORY_MAP,
};

char *gdb_describe_target(const Target *target)
{
    GString *xml = g_string_new(XML_HEADER "<!DOCTYPE target SYSTEM \"gdb-target.dtd\">\n");
    const char *architecture = target->gdb_architecture ?: target->arch ? target->arch->name : NULL;
    g_string_append(xml, "<target>\n");
    if (architecture)
        g_string_append_printf(xml, "<architecture>%s</architecture>\n", architecture);
    /* Left to guess, a GDB built for Linux takes firmware for a Linux process. */
    g_string_append(xml, "<osabi>none</osabi>\n");
    const Register *registers = (const Register *)target->registers->data;
    for (unsigned i = 0, count = target->registers->len; i < count; i++) {
        const Register *reg = &registers[i];
        if (i == 0 || !g_str_equal(reg->feature, reg[-1].feature))
            g_string_append_printf(xml, "<feature name=\"%s\">\n", reg->feature);
        g_string_append_printf(xml, "  <reg name=\"%s\" bitsize=\"%u\" type=\"%s\"/>\n", reg->name,
                               8 * gdb_register_size(reg), reg->type);
        if (i + 1 == count || !g_str_equal(reg->feature, reg[1].feature))
            g_string_append(xml, "</feature>\n");
    }
    g_string_append(xml, "</target>\n");
    return g_string_free(xml, false);
}

/* The lowest bank of known size that starts at `address` or above. */
static const FlashBank *next_bank(const BoardTarget *target, uint64_t address)
{
    const FlashBank *lowest = NULL;
    for (unsigned i = 0; i < target->flash_banks->len; i++) {
        const FlashBank *bank = target->flash_banks->pdata[i];
        if (bank->size > 0 && bank->base >= address && (!lowest || bank->base < lowest->base))
            lowest = bank;
    }
    return lowest;
}

static void append_region(GString *xml, bool flash, uint64_t start, uint64_t length)
{
    if (length > 0)
        g_string_append_printf(xml,
                               "<memory type=\"%s\" start=\"0x%" PRIx64 "\" length=\"0x%" PRIx64
                               "\">%s</memory>\n",
                               flash ? "flash" : "ram", start, length,
                               flash ? "<property name=\"blocksize\">1</property>" : "");
}

/* GDB keeps out of what the map omits, so all that is not flash is called RAM. */
static char *describe_memory(const BoardTarget *target)
{
    GString *xml = g_string_new(XML_HEADER "<memory-map>\n");
    uint64_t last = UINT64_MAX >> (64 - 8 * target->target->address_size);
    uint64_t address = 0;
    const FlashBank *bank;
    while ((bank = next_bank(target, address)) && bank->base < last &&
           bank->size <= last - bank->base) {
        append_region(xml, false, address, bank->base - address);
        append_region(xml, true, bank->base, bank->size);
        address = bank->base + bank->size;
    }
    append_region(xml, false, address, address ? last - address + 1 : last);
    g_string_append(xml, "</memory-map>\n");
    return g_string_free(xml, false);
}

static bool transfer(GdbRequest *request, GError **error)
{
    const GdbPeer *peer = request->peer;
    uint64_t offset, length;
    if (!gdb_take_range(&request->fields, &offset, &length))
        return gdb_fail_malformed(error);
    g_autofree char *xml = request->variant == MEMORY_MAP ? describe_memory(peer->service->target)
                                                          : gdb_describe_target(peer->target);
    const char *rest = xml + MIN(offset, strlen(xml));
    length = MIN(length, GDB_PACKET_SIZE - 1);
    g_string_printf(request->reply, "%c%.*s", strlen(rest) > length ? 'm' : 'l', (int)length, rest);
    return true;
}

/* QStartNoAckMode is not offered: monitor.c depends on acknowledgements. */
static bool tell_supported(GdbRequest *request, G_GNUC_UNUSED GError **error)
{
    GdbPeer *peer = request->peer;
    const GdbSettings *settings = peer->service->settings;
    bool has_map = settings->memory_map && next_bank(peer->service->target, 0);
    peer->takes_error_text = strstr(request->fields.next, "error-message+") != NULL;
    g_string_printf(request->reply,
                    "PacketSize=%x;qXfer:memory-map:read%c;qXfer:features:read%c;vContSupported+",
                    GDB_PACKET_SIZE, has_map ? '+' : '-', settings->target_description ? '+' : '-');
    return true;
}

const GdbPacket gdb_description_packets[] = {
    {"qSupported", tell_supported, 0},
    {"qXfer:features:read:target.xml:", transfer, TARGET_DESCRIPTION},
    {"qXfer:memory-map:read::", transfer, MEMORY_MAP},
    {0},
};
