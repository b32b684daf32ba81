/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_m/swo_path.h"

#include <inttypes.h>

#define ITM_TCR 0xE0000E80u

enum {
    LOCK_ACCESS = 0xFB0, /* in both */

    TCR_ITMENA = 1 << 0,
    TCR_TSENA = 1 << 1,
    TCR_SYNCENA = 1 << 2,
    TCR_TXENA = 1 << 3,
    TCR_GTSFREQ = 3 << 10,
    TCR_FIRST_BUS_ID = 1 << 16, /* 0 is reserved */
    TCR_BUSY = 1 << 23,
    TCR_ON = TCR_ITMENA | TCR_SYNCENA | TCR_TXENA | TCR_FIRST_BUS_ID,

    TPIU_CSPSR = 0x004,
    TPIU_ACPR = 0x010,
    TPIU_SPPR = 0x0F0,
    TPIU_FFCR = 0x304,
    ACPR_DIVISOR = 0xFFFF,
    SPPR_MODE = 3,
    SPPR_NRZ = 2,
    FFCR_FORMATTER = 1 << 1,

    DRAIN_ATTEMPTS = 20,
};

static void add(SwoPath *path, MemAp *ap, uint64_t address, uint32_t mask, uint32_t wanted)
{
    path->settings[path->count++] = (SwoSetting){ap, address, mask, wanted, 0};
}

static MemAp *port_ap(const CortexM *core)
{
    return core->target.trace_port.ap ?: core->ap;
}

static uint64_t port_base(const CortexM *core)
{
    return core->target.trace_port.base ?: TPIU_BASE;
}

SwoPath swo_path_new(CortexM *core, unsigned divisor)
{
    SwoPath path = {.core = core};
    MemAp *ap = port_ap(core);
    uint64_t base = port_base(core);
    add(&path, ap, base + TPIU_SPPR, SPPR_MODE, SPPR_NRZ);
    add(&path, ap, base + TPIU_ACPR, ACPR_DIVISOR, divisor - 1);
    if (!core->target.trace_port.swo_only) {
        add(&path, ap, base + TPIU_CSPSR, UINT32_MAX, 1);
        add(&path, ap, base + TPIU_FFCR, FFCR_FORMATTER, 0);
    }
    /* Time stamps would only take up the line. */
    add(&path, core->ap, ITM_TCR, TCR_ON | TCR_TSENA | TCR_GTSFREQ, TCR_ON);
    return path;
}

/* A unit without a lock may refuse the key. */
static void unlock(const SwoPath *path)
{
    mem_ap_write_word(path->core->ap, ITM_BASE + LOCK_ACCESS, CORESIGHT_UNLOCK, NULL);
    if (port_base(path->core) != TPIU_BASE)
        mem_ap_write_word(port_ap(path->core), port_base(path->core) + LOCK_ACCESS,
                          CORESIGHT_UNLOCK, NULL);
}

static bool change(const SwoSetting *setting, uint32_t wanted, GError **error)
{
    uint32_t value;
    if (!mem_ap_read_word(setting->ap, setting->address, &value, error))
        return false;
    uint32_t difference = (value ^ wanted) & setting->mask;
    return !difference ||
           mem_ap_write_word(setting->ap, setting->address, value ^ difference, error);
}

bool swo_path_apply(SwoPath *path, GError **error)
{
    for (; path->saved < path->count; path->saved++) {
        SwoSetting *setting = &path->settings[path->saved];
        if (!mem_ap_read_word(setting->ap, setting->address, &setting->found, error))
            return fail_within(error, "the trace register at 0x%" PRIx64 ": ", setting->address);
    }
    unlock(path);
    for (unsigned i = 0; i < path->count; i++) {
        if (!change(&path->settings[i], path->settings[i].wanted, error))
            return false;
    }
    return true;
}

/* The last packet should leave whole. Firmware that writes to the ITM may keep it busy. */
static bool await_drain(CortexM *core, GError **error)
{
    uint32_t control = TCR_BUSY;
    for (unsigned i = 0; i < DRAIN_ATTEMPTS && control & TCR_BUSY; i++) {
        if (!mem_ap_read_word(core->ap, ITM_TCR, &control, error))
            return false;
    }
    return true;
}

bool swo_path_restore(SwoPath *path, GError **error)
{
    if (path->count == 0 || path->saved < path->count)
        return true;
    unlock(path);
    if (!await_drain(path->core, error))
        return false;
    for (unsigned i = path->count; i-- > 0;) {
        if (!change(&path->settings[i], path->settings[i].found, error))
            return false;
    }
    return true;
}
