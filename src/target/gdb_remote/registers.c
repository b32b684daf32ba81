/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Registers: one at a time where the server can, and the general ones all at once. */
#include "target/gdb_remote/remote.h"

void remote_add_register(Remote *remote, Register reg, Slot slot)
{
    reg.id = remote->slots->len;
    g_array_append_val(remote->slots, slot);
    g_array_append_val(remote->target.registers, reg);
}

void remote_forget_registers(Remote *remote)
{
    remote->has_pc = false;
    g_string_truncate(remote->general, 0);
}

static const Slot *slot_of(const Remote *remote, const Register *reg)
{
    return &g_array_index(remote->slots, Slot, reg->id);
}

static Endian byte_order(const Remote *remote)
{
    return remote->server->little_registers ? ENDIAN_LITTLE : remote->target.endian;
}

static bool fetch_general(Remote *remote, GError **error)
{
    if (remote->general->len > 0)
        return true;
    const GString *reply = remote_ask(remote, error, "g");
    if (!reply)
        return false;
    if (!gdb_is_register_block(reply))
        return remote_fail_nonsense(remote, reply, error);
    g_string_assign(remote->general, reply->str);
    return true;
}

static bool is_general(const Remote *remote, const Slot *slot)
{
    return 2 * (slot->offset + slot->size) <= remote->general->len;
}

static bool fail_unavailable(const Register *reg, GError **error)
{
    return fail(error, ERROR_FAULT, "the GDB server has no value for %s", reg->name);
}

static bool decode(Remote *remote, const Register *reg, const GString *reply, size_t offset,
                   uint64_t *value, GError **error)
{
    size_t size = slot_of(remote, reg)->size;
    GdbFields fields = gdb_fields(reply);
    fields.next += 2 * offset;
    uint8_t bytes[sizeof *value];
    if (*fields.next == 'x')
        return fail_unavailable(reg, error);
    if (!gdb_take_hex(&fields, bytes, size) ||
        (reply != remote->general && gdb_fields_left(&fields)))
        return remote_fail_nonsense(remote, reply, error);
    *value = load_uint(bytes, size, byte_order(remote));
    return true;
}

static bool read_afresh(Remote *remote, const Register *reg, bool is_pc, uint64_t *value,
                        GError **error)
{
    const Slot *slot = slot_of(remote, reg);
    /* A sample needs only the PC, but whoever wants another register will want several. */
    if ((!is_pc || remote->lacks_p) && !fetch_general(remote, error))
        return false;
    if (is_general(remote, slot))
        return decode(remote, reg, remote->general, slot->offset, value, error);
    if (remote->lacks_p)
        return fail_unavailable(reg, error);

    g_autoptr(GError) cause = NULL;
    const GString *reply = remote_ask(remote, &cause, "p%x", slot->number);
    if (reply)
        return decode(remote, reg, reply, 0, value, error);
    remote->lacks_p = error_is(cause, ERROR_UNSUPPORTED);
    if (remote->lacks_p)
        return read_afresh(remote, reg, is_pc, value, error);
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), "reading %s: ", reg->name);
    return false;
}

bool remote_read_register(Target *target, const Register *reg, uint64_t *value, GError **error)
{
    Remote *remote = remote_of(target);
    if (!g_str_equal(reg->name, "pc"))
        return read_afresh(remote, reg, false, value, error);
    remote->has_pc = remote->has_pc || read_afresh(remote, reg, true, &remote->pc, error);
    *value = remote->pc;
    return remote->has_pc;
}

static const GString *write_all(Remote *remote, const Register *reg, const GString *hex,
                                GError **error)
{
    const Slot *slot = slot_of(remote, reg);
    if (!fetch_general(remote, error) ||
        !(is_general(remote, slot) || fail_unavailable(reg, error)))
        return NULL;
    g_string_overwrite(remote->general, 2 * slot->offset, hex->str);
    return remote_ask(remote, error, "G%s", remote->general->str);
}

bool remote_write_register(Target *target, const Register *reg, uint64_t value, GError **error)
{
    Remote *remote = remote_of(target);
    const Slot *slot = slot_of(remote, reg);
    uint8_t bytes[sizeof value];
    store_uint(bytes, slot->size, byte_order(remote), value);
    g_autoptr(GString) hex = g_string_new(NULL);
    gdb_append_hex(hex, bytes, slot->size);

    g_autoptr(GError) cause = NULL;
    const GString *reply = remote_ask(remote, &cause, "P%x=%s", slot->number, hex->str);
    if (error_is(cause, ERROR_UNSUPPORTED))
        reply = write_all(remote, reg, hex, error);
    else if (cause)
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "writing %s: ", reg->name);
    remote_forget_registers(remote);
    return remote_expect_ok(remote, reply, error);
}
