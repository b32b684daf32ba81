/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Registers, numbered as in the target description. */
#include "server/gdb/description.h"
#include "server/gdb/peer.h"

#include <inttypes.h>

static const Register *register_at(const Target *target, unsigned number)
{
    return &g_array_index(target->registers, Register, number);
}

/* GDB reads these at every stop, and asks for each of the others when it needs it. */
static unsigned count_general(const Target *target)
{
    unsigned count = 0;
    while (count < target->registers->len &&
           g_str_equal(register_at(target, count)->feature, register_at(target, 0)->feature))
        count++;
    return count;
}

static bool append_register(Target *target, const Register *reg, GString *reply, GError **error)
{
    uint64_t value = 0;
    unsigned size = gdb_register_size(reg);
    /* A running core's registers are unavailable, but GDB hangs up unless it gets some PC. */
    if (target->state != TARGET_HALTED && !g_str_equal(reg->name, "pc")) {
        for (unsigned i = 0; i < size; i++)
            g_string_append(reply, "xx");
        return true;
    }
    if (target->state == TARGET_HALTED && !target_read_register(target, reg, &value, error))
        return false;
    uint8_t bytes[sizeof value];
    store_uint(bytes, size, target->endian, value);
    gdb_append_hex(reply, bytes, size);
    return true;
}

static bool take_value(GdbRequest *request, const Register *reg, uint64_t *value)
{
    uint8_t bytes[sizeof *value];
    if (!gdb_take_hex(&request->fields, bytes, gdb_register_size(reg)))
        return false;
    *value = load_uint(bytes, gdb_register_size(reg), request->peer->target->endian);
    return true;
}

static const Register *take_register(GdbRequest *request, GError **error)
{
    const Target *target = request->peer->target;
    uint64_t number;
    if (!gdb_take_number(&request->fields, &number))
        gdb_fail_malformed(error);
    else if (number >= target->registers->len)
        error_set(error, ERROR_INVALID, "there is no register %" PRIu64, number);
    else
        return register_at(target, number);
    return NULL;
}

static bool read_general(GdbRequest *request, GError **error)
{
    Target *target = request->peer->target;
    for (unsigned i = 0, count = count_general(target); i < count; i++) {
        if (!append_register(target, register_at(target, i), request->reply, error))
            return false;
    }
    return true;
}

static bool write_general(GdbRequest *request, GError **error)
{
    Target *target = request->peer->target;
    unsigned count = count_general(target);
    g_autofree uint64_t *values = g_new(uint64_t, count);
    for (unsigned i = 0; i < count; i++) {
        if (!take_value(request, register_at(target, i), &values[i]))
            return gdb_fail_malformed(error);
    }
    if (gdb_fields_left(&request->fields))
        return gdb_fail_malformed(error);
    for (unsigned i = 0; i < count; i++) {
        if (!target_write_register(target, register_at(target, i), values[i], error))
            return false;
    }
    return gdb_reply_ok(request);
}

static bool read_one(GdbRequest *request, GError **error)
{
    const Register *reg = take_register(request, error);
    return reg && append_register(request->peer->target, reg, request->reply, error);
}

static bool write_one(GdbRequest *request, GError **error)
{
    const Register *reg = take_register(request, error);
    uint64_t value;
    if (!reg)
        return false;
    if (!gdb_take_text(&request->fields, "=") || !take_value(request, reg, &value) ||
        gdb_fields_left(&request->fields))
        return gdb_fail_malformed(error);
    return target_write_register(request->peer->target, reg, value, error) && gdb_reply_ok(request);
}

const GdbPacket gdb_register_packets[] = {
    {"g", read_general, 0}, {"G", write_general, 0}, {"p", read_one, 0}, {"P", write_one, 0}, {0},
};
