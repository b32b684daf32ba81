/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/mem_ap.h"

#include "port/access_ports.h"

#include <inttypes.h>

enum {
    CSW_SIZE = 0x07,
    CSW_INCREMENT = 0x10,
    CSW_PACKED = 0x20,
    CSW_DEVICE_ENABLED = 0x40,
    CSW_SECURE_DEBUG_ENABLED = 1 << 23, /* SPIDEN */
    CSW_AHB_DATA = 1 << 24,
    CSW_AHB_NONSECURE = 1 << 30,

    IDR_CLASS = 0xF << 13,
    IDR_CLASS_MEMORY = 0x8 << 13,
    IDR_BUS = 0xF,
    BUS_AHB3 = 1,
    BUS_APB3 = 2,
    BUS_AHB5 = 5,
    BUS_APB4 = 6,
    BUS_AHB5_WITH_HPROT = 8,

    WINDOW = 16,           /* bytes that the banked registers reach */
    INCREMENT_SPAN = 1024, /* all that the architecture promises of TAR's carry */
};

#define UNKNOWN UINT64_MAX

/* A submitted batch, as transfers; or else why it was not submitted. */
typedef struct {
    Batch *transfers;
    GError *error;
} Pending;

struct MemAp {
    Dap *dap;
    uint64_t number;
    uint32_t attributes;          /* of CSW, as configured */
    uint32_t required_attributes; /* by the port, when it was last examined */
    unsigned narrowest;           /* access, in bytes; 0 until asked for */
    GQueue pending;

    /* What the registers will hold once all that is submitted has run. */
    unsigned epoch;
    uint64_t csw, tar;
    bool banked; /* the last access went through a banked register */
};

MemAp *mem_ap_new(Dap *dap, uint64_t number)
{
    MemAp *ap = g_new(MemAp, 1);
    *ap = (MemAp){.dap = dap,
                  .number = number,
                  .attributes = MEM_AP_DEFAULT_CSW,
                  .csw = UNKNOWN,
                  .tar = UNKNOWN};
    return ap;
}

void mem_ap_free(MemAp *ap)
{
    g_free(ap);
}

Dap *mem_ap_dap(const MemAp *ap)
{
    return ap->dap;
}

Adapter *mem_ap_adapter(const MemAp *ap)
{
    return dap_adapter(ap->dap);
}

uint32_t mem_ap_csw(const MemAp *ap)
{
    return ap->attributes;
}

void mem_ap_set_csw(MemAp *ap, uint32_t csw)
{
    ap->attributes = csw & ~(CSW_SIZE | CSW_INCREMENT | CSW_PACKED);
}

static uint32_t bus_attributes(const MemAp *ap)
{
    return ap->attributes | ap->required_attributes;
}

/* Finding and checking. */

#define LOCKED_ADVICE "the chip may be locked (read protection); unlock it with the vendor's tool"

/* Old firmware of a probe that runs the port by itself reaches AP 0 only, and not its registers. */
static bool hides_registers(const GError *error)
{
    return error_is(error, ERROR_UNSUPPORTED);
}

/* `buses` has a bit for each type of bus that will do. */
static bool find_on_bus(Dap *dap, unsigned buses, uint64_t *number, GError **error)
{
    g_autoptr(GArray) candidates = dap_list_access_ports(dap, error);
    if (!candidates)
        return false;
    bool has_other_memory = false;
    for (unsigned i = 0; i < candidates->len; i++) {
        *number = g_array_index(candidates, uint64_t, i);
        uint32_t id;
        g_autoptr(GError) cause = NULL;
        if (!dap_read_ap(dap, *number, AP_IDR, &id, &cause)) {
            if (hides_registers(cause))
                return true;
            if (error_is(cause, ERROR_FAULT))
                continue;
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        bool is_memory = (id & IDR_CLASS) == IDR_CLASS_MEMORY;
        if (is_memory && buses >> (id & IDR_BUS) & 1)
            return true;
        has_other_memory |= is_memory;
    }
    if (has_other_memory)
        return fail(error, ERROR_FAULT,
                    "the chip has no bus for this type of core; give the chip's own target file");
    return fail(error, ERROR_FAULT, "the debug port answers, but shows no memory: " LOCKED_ADVICE);
}

bool mem_ap_find_ahb(Dap *dap, uint64_t *number, GError **error)
{
    return find_on_bus(dap, 1 << BUS_AHB3 | 1 << BUS_AHB5 | 1 << BUS_AHB5_WITH_HPROT, number,
                       error);
}

bool mem_ap_find_apb(Dap *dap, uint64_t *number, GError **error)
{
    return find_on_bus(dap, 1 << BUS_APB3 | 1 << BUS_APB4, number, error);
}

/* Where only Non-secure debug is allowed, an AHB5 port fails each Secure transfer. */
static uint32_t required_attributes(uint32_t id, uint32_t csw)
{
    if ((id & IDR_BUS) != BUS_AHB5 && (id & IDR_BUS) != BUS_AHB5_WITH_HPROT)
        return 0;
    return CSW_AHB_DATA | (csw & CSW_SECURE_DEBUG_ENABLED ? 0 : CSW_AHB_NONSECURE);
}

bool mem_ap_examine(MemAp *ap, GError **error)
{
    uint32_t id = 0, csw = 0;
    g_autoptr(GError) cause = NULL;
    if (!dap_read_ap(ap->dap, ap->number, AP_IDR, &id, &cause) ||
        !dap_read_ap(ap->dap, ap->number, AP_CSW, &csw, &cause)) {
        if (hides_registers(cause))
            return true;
        if (!error_is(cause, ERROR_FAULT)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    ap->required_attributes = required_attributes(id, csw);
    if ((id & IDR_CLASS) == IDR_CLASS_MEMORY && (csw & CSW_DEVICE_ENABLED))
        return true;
    return fail(error, ERROR_FAULT,
                "access port %#" PRIx64
                " gives no access to memory: its core may be off, or " LOCKED_ADVICE,
                ap->number);
}

/* A port that has only words keeps CSW.Size at 32 bits, whatever is written. */
static bool takes_byte_size(MemAp *ap, bool *takes, GError **error)
{
    uint32_t before, after;
    if (!dap_read_ap(ap->dap, ap->number, AP_CSW, &before, error) ||
        !dap_write_ap(ap->dap, ap->number, AP_CSW, before & ~CSW_SIZE, error) ||
        !dap_read_ap(ap->dap, ap->number, AP_CSW, &after, error))
        return false;
    *takes = !(after & CSW_SIZE);
    return dap_write_ap(ap->dap, ap->number, AP_CSW, before, error);
}

bool mem_ap_narrowest_access(MemAp *ap, unsigned *size, GError **error)
{
    LINK_LOCKED(mem_ap_adapter(ap)->lock);
    bool takes_bytes = true;
    g_autoptr(GError) cause = NULL;
    if (!ap->narrowest && !takes_byte_size(ap, &takes_bytes, &cause) && !hides_registers(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    *size = ap->narrowest = ap->narrowest ?: takes_bytes ? 1 : 4;
    return true;
}

/* From memory accesses to transfers. */

static void set_register(MemAp *ap, Batch *transfers, unsigned reg, uint64_t *cached,
                         uint64_t value)
{
    if (*cached == value)
        return;
    batch_write(transfers, dap_select_ap(ap->dap, transfers, ap->number, reg), value);
    *cached = value;
    ap->banked = false;
}

/* Each byte travels in the lane of its address. */
static unsigned lane_shift(uint64_t address)
{
    return 8 * (address % 4);
}

static void add_data_access(MemAp *ap, Batch *transfers, unsigned reg, Access access)
{
    access.value <<= access.kind == ACCESS_WRITE ? lane_shift(access.address) : 0;
    access.address = dap_select_ap(ap->dap, transfers, ap->number, reg);
    access.size = 4;
    access.increment = false;
    batch_add(transfers, access);
    ap->banked = reg != AP_DRW;
}

static void lower_block(MemAp *ap, Batch *transfers, Access rest)
{
    while (rest.count) {
        Access part = rest;
        uint64_t span_end = (rest.address | (INCREMENT_SPAN - 1)) + 1;
        part.count = MIN(rest.count, (span_end - rest.address) / rest.size);
        set_register(ap, transfers, AP_TAR, &ap->tar, part.address);
        add_data_access(ap, transfers, AP_DRW, part);

        rest.address += (uint64_t)part.count * rest.size;
        rest.count -= part.count;
        ap->tar = rest.address == span_end ? UNKNOWN : rest.address;
    }
}

static void lower_fixed(MemAp *ap, Batch *transfers, const Access *access)
{
    bool in_window = access->size == 4 && ap->tar / WINDOW == access->address / WINDOW;
    if (in_window && (ap->banked || ap->tar != access->address)) {
        add_data_access(ap, transfers, AP_BD0 + access->address % WINDOW, *access);
    } else {
        set_register(ap, transfers, AP_TAR, &ap->tar, access->address);
        add_data_access(ap, transfers, AP_DRW, *access);
    }
}

static bool has_writes(const Batch *batch)
{
    for (size_t i = 0; i < batch->accesses->len; i++) {
        if (batch_access(batch, i)->kind == ACCESS_WRITE)
            return true;
    }
    return false;
}

static void lower(MemAp *ap, const Batch *batch, Batch *transfers)
{
    /* A driver that repeats these registers before a write knows only the last ones set. */
    Adapter *adapter = mem_ap_adapter(ap);
    bool is_known = adapter->last_mem_ap == ap, must_be_known = has_writes(batch);
    if (ap->epoch != ap->dap->epoch || (must_be_known && !is_known))
        ap->csw = ap->tar = UNKNOWN;
    adapter->last_mem_ap = is_known || must_be_known ? ap : NULL;
    ap->epoch = ap->dap->epoch;

    for (size_t i = 0; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        if (access->kind == ACCESS_DELAY) {
            batch_add(transfers, *access);
            continue;
        }
        uint32_t csw =
            bus_attributes(ap) | access->size / 2 | (access->increment ? CSW_INCREMENT : 0);
        set_register(ap, transfers, AP_CSW, &ap->csw, csw);
        if (access->increment)
            lower_block(ap, transfers, *access);
        else
            lower_fixed(ap, transfers, access);
    }
}

static void take_words(Batch *batch, const Batch *transfers)
{
    g_array_append_vals(batch->words, transfers->words->data, transfers->words->len);
    size_t first = 0;
    for (size_t i = 0; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        if (!access_yields_words(access))
            continue;
        for (size_t n = 0; access->size < 4 && n < access->count && first + n < batch->words->len;
             n++) {
            uint32_t *word = &g_array_index(batch->words, uint32_t, first + n);
            *word >>= lane_shift(access->address + (access->increment ? n * access->size : 0));
            *word &= (1u << 8 * access->size) - 1;
        }
        first += access->count;
    }
}

void mem_ap_submit(MemAp *ap, Batch *batch)
{
    Adapter *adapter = mem_ap_adapter(ap);
    Pending *pending = g_new0(Pending, 1);
    g_queue_push_tail(&ap->pending, pending);
    if (adapter->driver->memory) {
        if (dap_prepare(ap->dap, &pending->error))
            adapter->driver->memory->submit(adapter, ap->number, bus_attributes(ap), batch);
        return;
    }
    pending->transfers = dap_begin(ap->dap, &pending->error);
    if (pending->transfers) {
        lower(ap, batch, pending->transfers);
        dap_submit(ap->dap, pending->transfers);
    }
}

bool mem_ap_collect(MemAp *ap, Batch *batch, GError **error)
{
    Adapter *adapter = mem_ap_adapter(ap);
    g_autofree Pending *pending = g_queue_pop_head(&ap->pending);
    g_autoptr(Batch) transfers = pending->transfers;
    if (transfers) {
        dap_collect(ap->dap, transfers, &pending->error);
        take_words(batch, transfers);
        batch->wait_time = transfers->wait_time;
    } else if (!pending->error &&
               !adapter->driver->memory->collect(adapter, batch, &pending->error)) {
        dap_note_failure(ap->dap, pending->error);
    }
    if (pending->error)
        g_propagate_error(error, pending->error);
    return !pending->error;
}

bool mem_ap_time_probe_access(MemAp *ap, uint64_t address, Nanoseconds *duration, GError **error)
{
    Adapter *adapter = mem_ap_adapter(ap);
    GError *failure = NULL;
    if (!dap_prepare(ap->dap, error))
        return false;
    if (adapter->driver->memory->time_access(adapter, ap->number, bus_attributes(ap), address,
                                             duration, &failure))
        return true;
    dap_note_failure(ap->dap, failure);
    g_propagate_error(error, failure);
    return false;
}
