/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An address space: memories and devices, as a core or an access port sees them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address; /* a multiple of `size` */
    unsigned size;    /* 1, 2 or 4 bytes */
    bool write;
    bool by_debugger;
    uint32_t value; /* in the low bits */
} Access;

/* A block of 32-bit registers. The bus picks the bytes of a narrow read, and puts those of a
 * narrow write in their lanes. */
typedef struct {
    uint32_t (*read)(void *self, uint32_t offset, const Access *access);
    void (*write)(void *self, uint32_t offset, uint32_t value, const Access *access);
    bool (*refuses)(void *self, uint32_t offset); /* with a bus error; NULL for never */
} Device;

typedef enum {
    REGION_RAM,
    REGION_ROM,   /* a write is a bus error */
    REGION_FLASH, /* a debugger's write is dropped without an error */
    REGION_DEVICE,
} RegionKind;

/* Base and size are multiples of 4 KiB. */
typedef struct {
    RegionKind kind;
    uint64_t base, size;
    uint8_t *bytes; /* NULL for a device */
    const Device *device;
    void *self;
} Region;

typedef struct Bus Bus;

/* Addresses that the bus does not map go on to `parent`, which may be NULL. */
Bus *bus_new(Bus *parent);
void bus_free(Bus *bus);

/* Returns the memory, which the bus owns. It starts as zeros. */
uint8_t *bus_add_memory(Bus *bus, RegionKind kind, uint64_t base, uint64_t size);

/* Shows the memory at `original` at `base` too. */
void bus_add_alias(Bus *bus, uint64_t base, uint64_t original);

void bus_add_device(Bus *bus, uint64_t base, uint64_t size, const Device *device, void *self);

/* The regions of the bus and its parents, or NULL past the last. */
Region *bus_region(const Bus *bus, unsigned index);

/* NULL where nothing is mapped. */
Region *bus_find(const Bus *bus, uint64_t address);

/* NULL unless one memory holds the whole range. */
uint8_t *bus_bytes(const Bus *bus, uint64_t address, uint64_t size);

/* False for a bus error. */
bool bus_access(Bus *bus, Access *access);

/* Sees each access by a debugger to this bus first. False makes it a bus error. */
typedef bool BusGate(void *self, const Access *access);
void bus_set_gate(Bus *bus, BusGate *gate, void *self);

/* The bits of its word that an access covers. */
uint32_t access_lanes(const Access *access);

/* Tells of each write by a debugger or another observer, on any bus with the same root. */
typedef void BusObserver(void *self, uint64_t address);
void bus_observe(Bus *bus, BusObserver *observer, void *self);

/* For an observer that writes to memory without bus_access(). */
void bus_announce_write(const Bus *bus, const void *writer, uint64_t address);
