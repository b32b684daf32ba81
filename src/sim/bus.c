/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/bus.h"

#include "base/bytes.h"
#include "sim/bits.h"

typedef struct {
    BusObserver *call;
    void *self;
} Observer;

struct Bus {
    Bus *parent;
    GPtrArray *regions;
    GPtrArray *memories;
    GArray *observers; /* shared with the parent */
    BusGate *gate;
    void *gate_self;
};

Bus *bus_new(Bus *parent)
{
    Bus *bus = g_new(Bus, 1);
    *bus = (Bus){
        .parent = parent,
        .regions = g_ptr_array_new_with_free_func(g_free),
        .memories = g_ptr_array_new_with_free_func(g_aligned_free),
        .observers =
            parent ? g_array_ref(parent->observers) : g_array_new(false, false, sizeof(Observer)),
    };
    return bus;
}

void bus_free(Bus *bus)
{
    g_ptr_array_unref(bus->regions);
    g_ptr_array_unref(bus->memories);
    g_array_unref(bus->observers);
    g_free(bus);
}

static void add_region(Bus *bus, Region region)
{
    g_ptr_array_add(bus->regions, g_memdup2(&region, sizeof region));
}

uint8_t *bus_add_memory(Bus *bus, RegionKind kind, uint64_t base, uint64_t size)
{
    uint8_t *bytes = g_aligned_alloc0(1, size, 4096);
    g_ptr_array_add(bus->memories, bytes);
    add_region(bus, (Region){.kind = kind, .base = base, .size = size, .bytes = bytes});
    return bytes;
}

void bus_add_alias(Bus *bus, uint64_t base, uint64_t original)
{
    Region alias = *bus_find(bus, original);
    alias.base = base;
    add_region(bus, alias);
}

void bus_add_device(Bus *bus, uint64_t base, uint64_t size, const Device *device, void *self)
{
    add_region(bus, (Region){REGION_DEVICE, base, size, .device = device, .self = self});
}

Region *bus_region(const Bus *bus, unsigned index)
{
    for (; bus; bus = bus->parent) {
        if (index < bus->regions->len)
            return bus->regions->pdata[index];
        index -= bus->regions->len;
    }
    return NULL;
}

Region *bus_find(const Bus *bus, uint64_t address)
{
    Region *region;
    for (unsigned i = 0; (region = bus_region(bus, i)); i++) {
        if (address - region->base < region->size)
            break;
    }
    return region;
}

uint8_t *bus_bytes(const Bus *bus, uint64_t address, uint64_t size)
{
    const Region *region = bus_find(bus, address);
    if (!region || !region->bytes || size > region->size - (address - region->base))
        return NULL;
    return region->bytes + (address - region->base);
}

uint32_t access_lanes(const Access *access)
{
    return low_bits(UINT32_MAX, 8 * access->size) << 8 * (access->address % 4);
}

static bool access_device(const Region *region, Access *access)
{
    uint32_t offset = (access->address - region->base) & ~3U;
    unsigned shift = 8 * (access->address % 4);
    uint32_t lanes = access_lanes(access);

    if (region->device->refuses && region->device->refuses(region->self, offset))
        return false;
    if (!access->write)
        access->value = (region->device->read(region->self, offset, access) & lanes) >> shift;
    else if (region->device->write)
        region->device->write(region->self, offset, access->value << shift & lanes, access);
    return true;
}

void bus_set_gate(Bus *bus, BusGate *gate, void *self)
{
    bus->gate = gate;
    bus->gate_self = self;
}

bool bus_access(Bus *bus, Access *access)
{
    const Region *region = bus_find(bus, access->address);
    if (!region || (access->by_debugger && bus->gate && !bus->gate(bus->gate_self, access)))
        return false;
    if (region->kind == REGION_DEVICE)
        return access_device(region, access);

    uint8_t *bytes = region->bytes + (access->address - region->base);
    if (!access->write) {
        access->value = load_le(bytes, access->size);
        return true;
    }
    if (region->kind != REGION_RAM)
        return region->kind == REGION_FLASH && access->by_debugger;

    store_le(bytes, access->size, access->value);
    if (access->by_debugger)
        bus_announce_write(bus, NULL, access->address);
    return true;
}

void bus_announce_write(const Bus *bus, const void *writer, uint64_t address)
{
    for (unsigned i = 0; i < bus->observers->len; i++) {
        const Observer *observer = &g_array_index(bus->observers, Observer, i);
        if (observer->self != writer)
            observer->call(observer->self, address);
    }
}

void bus_observe(Bus *bus, BusObserver *observer, void *self)
{
    g_array_append_vals(bus->observers, &(Observer){observer, self}, 1);
}
