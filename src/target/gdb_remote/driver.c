/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Greets the server, leaves it again, and ties the driver's parts together. */
#include "target/gdb_remote/driver.h"

#include "target/gdb_remote/remote.h"

#include <inttypes.h>

/* Without the last, a server for x86 gives no description. */
#define OUR_FEATURES "swbreak+;hwbreak+;xmlRegisters=i386"

static bool ask_features(Remote *remote, bool *has_description, GError **error)
{
    const GString *reply;
    if (!remote_send(remote, "qSupported:" OUR_FEATURES, error) ||
        !remote_receive(remote, true, &reply, error))
        return false;
    GdbFeatures features = gdb_parse_features(reply);
    remote->packet_size = features.packet_size;
    *has_description = features.has_description;
    return true;
}

static bool fetch_file(void *context, const char *name, GString *xml, GError **error)
{
    Remote *remote = context;
    for (bool last = false; !last;) {
        const GString *reply = remote_ask(remote, error, "qXfer:features:read:%s:%zx,%zx", name,
                                          xml->len, remote->packet_size / 2);
        if (!reply)
            return false;
        if (!gdb_parse_file_part(reply, xml, &last) || xml->len > LARGEST_DESCRIPTION_FILE)
            return remote_fail_nonsense(remote, reply, error);
    }
    return true;
}

static bool read_description(Remote *remote, GError **error)
{
    g_autoptr(Description) description = description_read(fetch_file, remote, error);
    if (!description)
        return fail_within(error, "reading the GDB server's target description: ");
    remote_learn_from_description(remote, description);
    return true;
}

/* Afterwards the core is stopped. */
static bool greet(Remote *remote, bool *has_description, GError **error)
{
    if (!adapter_open(&remote->server->adapter, error))
        return false;
    g_clear_error(&remote->loss);
    remote->target.lost = false;
    remote->lacks_p = false;
    return ask_features(remote, has_description, error) && remote_send(remote, "?", error) &&
           remote_take_stop(remote, true, error);
}

static bool claim_server(Remote *remote, GError **error)
{
    Adapter *adapter = remote->target.tap->chain->adapter;
    if (adapter->driver != &gdb_remote_driver)
        return fail(error, ERROR_INVALID, "a gdb_remote target needs 'adapter driver gdb_remote'");
    GdbAdapter *server = (GdbAdapter *)adapter;
    if (server->user && server->user != remote)
        return fail(error, ERROR_UNSUPPORTED, "a GDB server can be only one target");
    server->user = remote;
    remote->server = server;
    remote->target.lock = adapter->lock;
    if (!remote->slots) {
        remote->slots = g_array_new(false, false, sizeof(Slot));
        remote->general = g_string_new(NULL);
        remote->should_run = !server->stays_halted;
        remote->target.address_size = sizeof(uint64_t);
    }
    return true;
}

static bool examine(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    if (!claim_server(remote, error))
        return false;
    LINK_LOCKED(target->lock);
    if (target->examined && !remote->loss)
        return true;

    bool has_description;
    GError *failure = NULL;
    if (!greet(remote, &has_description, error))
        return false;
    /* Some servers keep to an old numbering of registers until the description has been read. */
    if ((has_description && !read_description(remote, &failure)) ||
        !remote_place_all(remote, false, true, &failure) ||
        !remote_place_all(remote, true, true, &failure)) {
        remote_end_own_stop(remote_of(target), NULL);
        return remote_lose(remote, failure, error);
    }
    if (target->registers->len > 0)
        g_message("[%s] the GDB server has a %u-bit %s core, taken to be %s-endian", target->name,
                  8 * target->address_size, arch_name(target->arch),
                  target->endian == ENDIAN_BIG ? "big" : "little");
    return remote_end_own_stop(remote_of(target), error);
}

/*
 * A `D` packet would resume the core on some servers, and leave it halted on others. Hanging up
 * changes nothing on either. But a connection that was lost may have left the core in our stop.
 */
static void detach(Target *target)
{
    Remote *remote = remote_of(target);
    bool has_description;
    if (remote->loss && remote->should_run && greet(remote, &has_description, NULL))
        remote_continue(remote, NULL);
}

static void finalize(Target *target)
{
    Remote *remote = remote_of(target);
    if (!remote->slots)
        return;
    g_array_unref(remote->slots);
    g_string_free(remote->general, true);
    g_clear_error(&remote->loss);
}

static bool catch_breakpoints(G_GNUC_UNUSED Target *target, G_GNUC_UNUSED GError **error)
{
    return true; /* that is up to the server */
}

static char *describe_halt(Target *target, GError **error)
{
    const char *reason = halt_reason_name(target->halt_reason);
    uint64_t pc;
    if (!target_find_register(target, "pc"))
        return g_strdup_printf("halted due to %s", reason);
    if (!target_read_pc(target, &pc, error))
        return NULL;
    return g_strdup_printf("halted due to %s, signal %u\npc: 0x%0*" PRIx64, reason,
                           remote_of(target)->stop.number, 2 * (int)target->address_size, pc);
}

const TargetType gdb_remote_type = {
    .name = "gdb_remote",
    .size = sizeof(Remote),
    .examine = examine,
    .learn_from_program = remote_learn_from_program,
    .detach = detach,
    .finalize = finalize,
    .refresh = remote_refresh,
    .halt = remote_halt,
    .resume = remote_resume,
    .step = remote_step,
    .catch_breakpoints = catch_breakpoints,
    .describe_halt = describe_halt,
    .prepare_reset = remote_prepare_reset,
    .soft_reset = remote_soft_reset,
    .finish_reset = remote_finish_reset,
    .read_register = remote_read_register,
    .write_register = remote_write_register,
    .read_memory = remote_read_memory,
    .write_memory = remote_write_memory,
    .set_breakpoint = remote_set_breakpoint,
    .clear_breakpoint = remote_clear_breakpoint,
    .batches = &remote_batches,
    .halting = &remote_halting,
    .no_pc_register = "a GDB server gives the PC only of a halted core",
};
