/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory behind an access port. */
#pragma once

#include "port/dap.h"

/* ADIv6's offsets. ADIv5's are their low bytes, and a port of that kind ignores the rest. */
enum {
    AP_CSW = 0xD00,
    AP_TAR = 0xD04,
    AP_DRW = 0xD0C,
    AP_BD0 = 0xD10,
    AP_BASE = 0xDF8,
    AP_IDR = 0xDFC,
};

/* AHB: a privileged access by the debugger. */
#define MEM_AP_DEFAULT_CSW 0xA2000000u
#define MEM_AP_CSW_CACHEABLE (1u << 27)

typedef struct MemAp MemAp;

/* The one object for that access port, which the Dap owns. This does no I/O. */
MemAp *mem_ap_get(Dap *dap, uint64_t number);

/* Finds the first MEM-AP on an AHB, where a Cortex-M sits. */
bool mem_ap_find_ahb(Dap *dap, uint64_t *number, GError **error);

/* Likewise on an APB, where the debug registers of a Cortex-A or Cortex-R are. */
bool mem_ap_find_apb(Dap *dap, uint64_t *number, GError **error);

/* Checks that it exists and is enabled. Accesses become Non-secure if it allows no others. */
bool mem_ap_examine(MemAp *ap, GError **error);

Dap *mem_ap_dap(const MemAp *ap);
Adapter *mem_ap_adapter(const MemAp *ap);

/* The bus attributes in CSW. */
uint32_t mem_ap_csw(const MemAp *ap);
void mem_ap_set_csw(MemAp *ap, uint32_t csw);

/* Pipelined use, with the adapter's lock held throughout. Accesses must be aligned. */
void mem_ap_submit(MemAp *ap, Batch *batch);
bool mem_ap_collect(MemAp *ap, Batch *batch, GError **error);

/* The rest take the lock and wait. */
bool mem_ap_run(MemAp *ap, Batch *batch, GError **error);
bool mem_ap_read_word(MemAp *ap, uint64_t address, uint32_t *value, GError **error);
bool mem_ap_write_word(MemAp *ap, uint64_t address, uint32_t value, GError **error);

/*
 * Accesses of `width` bytes (1, 2, 4), narrower where alignment demands. Bytes in memory order.
 * A port that has only words reads whole ones, and refuses to write part of one.
 */
bool mem_ap_read(MemAp *ap, uint64_t address, unsigned width, uint8_t *bytes, size_t size,
                 GError **error);
bool mem_ap_write(MemAp *ap, uint64_t address, unsigned width, const uint8_t *bytes, size_t size,
                  GError **error);

/* Measures how long one transfer takes, apart from Batch.wait_time. Reads `address` many times. */
bool mem_ap_time_transfer(MemAp *ap, uint64_t address, Nanoseconds *duration, GError **error);

/*
 * The wire time, in transfers, from one write to a later one. The `between` accesses end in a run
 * of reads, and all lie within the same 16 bytes.
 */
double mem_ap_transfers_across(const MemAp *ap, unsigned between);

/* For the rest of port/: 1, or 4 if the port has only words; and MemoryLevel's time_access. */
bool mem_ap_narrowest_access(MemAp *ap, unsigned *size, GError **error);
bool mem_ap_time_probe_access(MemAp *ap, uint64_t address, Nanoseconds *duration, GError **error);

/* For the Dap that owns it. */
MemAp *mem_ap_new(Dap *dap, uint64_t number);
void mem_ap_free(MemAp *ap);
