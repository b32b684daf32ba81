/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long accesses take on the wire, which is how long a batch holds a core halted. */
#include "port/dap_state.h"
#include "port/mem_ap.h"

#define TIMING_SPAN (16 * MILLISECOND)
#define TIMING_TRIES 3
#define FEWEST_TIMED_READS 2
#define MOST_TIMED_READS 65535

/* A probe that runs the port sets TAR for each single access, and reads RDBUFF for its status. */
#define TRANSFERS_PER_SLOW_ACCESS 3

/* The quickest of a few tries, since the host can only add time. */
static bool time_reads(MemAp *ap, uint64_t address, uint32_t count, unsigned tries,
                       Nanoseconds *quickest, GError **error)
{
    Nanoseconds shortest = *quickest = INT64_MAX;
    for (unsigned i = 0; i < tries; i++) {
        g_autoptr(Batch) batch = batch_new();
        batch_repeat(batch, ACCESS_SPIN, address, count);
        Nanoseconds start = clock_now();
        if (!mem_ap_run(ap, batch, error))
            return false;
        Nanoseconds took = clock_now() - start;
        if (took < shortest) {
            shortest = took;
            *quickest = took - batch->wait_time;
        }
    }
    return true;
}

bool mem_ap_time_transfer(MemAp *ap, uint64_t address, Nanoseconds *duration, GError **error)
{
    Adapter *adapter = mem_ap_adapter(ap);
    LINK_LOCKED(adapter->lock);
    if (adapter->traits.slow_accesses && !adapter->traits.unbatched) {
        if (!mem_ap_time_probe_access(ap, address, duration, error))
            return false;
        *duration /= TRANSFERS_PER_SLOW_ACCESS;
        return true;
    }
    Nanoseconds round_trip, span;
    if (!time_reads(ap, address, FEWEST_TIMED_READS, 2 * TIMING_TRIES, &round_trip, error))
        return false;

    size_t reads = adapter->traits.unbatched
                       ? (size_t)(TIMING_SPAN / MAX(round_trip, MICROSECOND))
                       : adapter_cycles_in(adapter, TIMING_SPAN) / SWD_TRANSFER_CLOCKS;
    reads = CLAMP(reads, 4 * FEWEST_TIMED_READS, MOST_TIMED_READS);
    if (!time_reads(ap, address, reads, TIMING_TRIES, &span, error))
        return false;
    /* No probe is twice as fast as asked. If it seems so, the host delayed the round trip. */
    Nanoseconds fastest = SWD_TRANSFER_CLOCKS * SECOND / adapter->clock_hz / 2;
    *duration = MAX((span - round_trip) / (Nanoseconds)(reads - FEWEST_TIMED_READS), fastest);
    return true;
}

double mem_ap_transfers_across(const MemAp *ap, unsigned between)
{
    const Adapter *adapter = mem_ap_adapter(ap);
    double accesses = between + 1;
    if (adapter->traits.unbatched)
        return accesses;
    if (adapter->traits.slow_accesses)
        return TRANSFERS_PER_SLOW_ACCESS * accesses;
    if (adapter->transport == TRANSPORT_SWD) /* the run of reads ends with RDBUFF */
        return accesses + 1;
    /* A probe that handles JTAG itself fetches RDBUFF too, which takes two scans of the IR. */
    return accesses + (host_drives_wire(mem_ap_dap(ap)) ? 0 : 1.7);
}
