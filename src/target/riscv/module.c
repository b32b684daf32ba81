/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Debug Module's view of one hart. Other targets may share the module, so every batch that
 * concerns the hart selects it anew.
 */
#include "target/riscv/hart.h"

#define HARTSEL_HALF_BITS 10
#define MOST_HARTS (1u << 2 * HARTSEL_HALF_BITS)
#define ACTIVATION_TRIES 100

/* A hart usually obeys within a few round trips. After that many polls, it is in no hurry. */
#define EAGER_POLLS 50

static uint32_t selection(const Hart *hart)
{
    unsigned index = hart->target.core_id;
    return index % (1 << HARTSEL_HALF_BITS) << 16 | index % MOST_HARTS >> HARTSEL_HALF_BITS << 6;
}

void hart_add_control(const Hart *hart, Batch *batch, uint32_t requests)
{
    batch_write(batch, DM_CONTROL, CONTROL_DMACTIVE | selection(hart) | requests);
}

/* Any write without haltreq withdraws the request. */
static uint32_t standing_request(const Hart *hart)
{
    return hart->halt_requested ? CONTROL_HALTREQ : 0;
}

bool hart_write_control(Hart *hart, uint32_t requests, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    hart_add_control(hart, batch, standing_request(hart) | requests);
    return dmi_run(hart->dmi, batch, error);
}

bool hart_check_status(const Hart *hart, uint32_t status, GError **error)
{
    unsigned version = status & STATUS_VERSION;
    if (version != VERSION_0_13 && version != VERSION_1_0)
        return fail(error, ERROR_WIRE,
                    "dmstatus reads 0x%08x, which is no Debug Module of version 0.13 or 1.0; it "
                    "may be off or held in reset",
                    status);
    if (!(status & STATUS_AUTHENTICATED))
        return fail(error, ERROR_FAULT,
                    "the chip forbids debugging until it gets its key; see 'riscv authdata_write'");
    return !(status & STATUS_NONEXISTENT) ||
           fail(error, ERROR_INVALID, "there is no hart %u; check -coreid", hart->target.core_id);
}

bool hart_read_status(Hart *hart, uint32_t *status, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    /* Twice, because a module that has lost power takes nothing but dmactive from the first. */
    hart_add_control(hart, batch, standing_request(hart));
    hart_add_control(hart, batch, standing_request(hart));
    batch_read(batch, DM_STATUS);
    if (!dmi_run(hart->dmi, batch, error))
        return false;
    *status = batch_word(batch, 0);
    return hart_check_status(hart, *status, error);
}

/* The hart is selected already. */
bool hart_await(Hart *hart, uint32_t bits, Nanoseconds timeout, const char *action,
                uint32_t *status, GError **error)
{
    Nanoseconds deadline = clock_now() + timeout;
    for (unsigned polls = 0;; polls++) {
        bool last_chance = polls > EAGER_POLLS && clock_now() > deadline;
        if (!dmi_read(hart->dmi, DM_STATUS, status, error) ||
            !hart_check_status(hart, *status, error))
            return false;
        if (*status & bits)
            return true;
        if (last_chance)
            return fail(error, ERROR_TIMEOUT, "hart %u does not %s", hart->target.core_id, action);
        if (polls > EAGER_POLLS)
            clock_sleep(MILLISECOND);
    }
}

/* Without a reset of the module, which could let a halted hart run. */
static bool activate(Hart *hart, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    hart_add_control(hart, batch, standing_request(hart));
    hart_add_control(hart, batch, standing_request(hart));
    batch_read(batch, DM_CONTROL);
    for (unsigned i = 0; i < ACTIVATION_TRIES; i++, clock_sleep(MILLISECOND)) {
        if (!dmi_run(hart->dmi, batch, error))
            return false;
        if (batch_word(batch, 0) & CONTROL_DMACTIVE)
            return true;
    }
    return fail(error, ERROR_TIMEOUT, "the Debug Module does not become active");
}

bool hart_examine_module(Hart *hart, GError **error)
{
    enum {
        CONTROL,
        ABSTRACTCS,
        SBCS
    };
    uint32_t status;
    g_autoptr(Batch) batch = batch_new();
    hart_add_control(hart, batch, standing_request(hart));
    batch_write(batch, DM_ABSTRACTAUTO, 0); /* which an earlier debugger may have left on */
    batch_read(batch, DM_CONTROL);
    batch_read(batch, DM_ABSTRACTCS);
    batch_read(batch, DM_SBCS);
    if (!activate(hart, error) || !hart_read_status(hart, &status, error) ||
        !dmi_run(hart->dmi, batch, error))
        return false;
    /* The module keeps only as many bits of the index as it needs. */
    if ((batch_word(batch, CONTROL) & CONTROL_HARTSEL) != selection(hart) ||
        hart->target.core_id >= MOST_HARTS)
        return hart_check_status(hart, status | STATUS_NONEXISTENT, error);

    unsigned words = batch_word(batch, ABSTRACTCS) >> 24 & 0x1F;
    hart->version = status & STATUS_VERSION;
    hart->program_room = words > 0 && !(status & STATUS_IMPEBREAK) ? words - 1 : words;
    hart->program_words = words;
    hart->sbcs = batch_word(batch, SBCS) >> 29 == 1 ? batch_word(batch, SBCS) : 0;
    return true;
}
