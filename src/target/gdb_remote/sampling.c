/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the capture engine needs of a core behind a GDB server. There is no probe to run a batch,
 * so the host does: a read asks whether the core runs, and a write resumes it.
 */
#include "target/gdb_remote/remote.h"

static void submit(G_GNUC_UNUSED Target *target, G_GNUC_UNUSED Batch *batch)
{
}

static bool collect(Target *target, Batch *batch, GError **error)
{
    for (size_t i = 0; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        if (access->kind == ACCESS_DELAY)
            clock_sleep(access->value);
        else if (!(access->kind == ACCESS_WRITE ? remote_resume : remote_refresh)(target, error))
            return false;
        if (access->kind == ACCESS_READ)
            batch_push_word(batch, remote_of(target)->should_run);
    }
    return true;
}

static LinkTraits traits(G_GNUC_UNUSED Target *target)
{
    return (LinkTraits){.unbatched = true};
}

static Nanoseconds access_time(G_GNUC_UNUSED Target *target)
{
    return 0;
}

static void add_poll(G_GNUC_UNUSED Target *target, Batch *batch)
{
    batch_read(batch, 0);
}

static CoreStatus decode_poll(G_GNUC_UNUSED Target *target, uint32_t runs)
{
    return (CoreStatus){.running = runs};
}

static CoreStatus decode_status(Target *target, const uint32_t *words, G_GNUC_UNUSED unsigned count)
{
    return decode_poll(target, *words);
}

static bool add_resume(G_GNUC_UNUSED Target *target, Batch *batch, G_GNUC_UNUSED GError **error)
{
    batch_write(batch, 0, 0);
    return true;
}

const BatchOps remote_batches = {
    .submit = submit,
    .collect = collect,
    .traits = traits,
    .access_time = access_time,
    .add_poll = add_poll,
    .decode_poll = decode_poll,
    .add_status = add_poll,
    .decode_status = decode_status,
    .add_resume = add_resume,
};

static bool open_halting(Target *target, GError **error)
{
    return target_find_register(target, "pc") ||
           fail(error, ERROR_UNSUPPORTED, "the GDB server does not describe its registers, %s",
                target->arch ? "and their order on this architecture is not known"
                             : "so name the program's ELF file with -elf");
}

static bool close_halting(G_GNUC_UNUSED Target *target, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool prepare(G_GNUC_UNUSED Target *target, G_GNUC_UNUSED unsigned words,
                    HaltTraits *halt_traits, G_GNUC_UNUSED GError **error)
{
    *halt_traits = (HaltTraits){0};
    return true;
}

static bool halt(Target *target, Batch *batch, G_GNUC_UNUSED const Prefetch *prefetch,
                 G_GNUC_UNUSED const GArray *addresses, HaltResult *result, GError **error)
{
    if (!collect(target, batch, error) || !remote_stop_core(remote_of(target), error))
        return false;
    *result = (HaltResult){.outcome = remote_of(target)->should_run ? HALT_SAMPLED : HALT_FOREIGN};
    return true;
}

static bool resume(Target *target, HaltResult *result, GError **error)
{
    result->has_pc =
        result->has_pc ||
        remote_read_register(target, target_find_register(target, "pc"), &result->pc, error);
    return result->has_pc && remote_end_own_stop(remote_of(target), error);
}

static bool recover(Target *target, G_GNUC_UNUSED bool ours, G_GNUC_UNUSED bool *overran,
                    GError **error)
{
    return remote_end_own_stop(remote_of(target), error);
}

const HaltOps remote_halting = {
    .open = open_halting,
    .prepare = prepare,
    .close = close_halting,
    .halt = halt,
    .resume = resume,
    .recover = recover,
};
