/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives ocdprof the simulator's clock and a fixed seed, so that a test can compare seconds with the
 * truth, and replay a capture, on any machine. The linker puts these functions in place of the real
 * ones. Time passes only when a reply arrives or a thread sleeps: each request tells the simulator
 * when it was sent, and each reply tells when it is due. It works with CMSIS-DAP over TCP, against
 * `ocdprof-sim --lockstep --host-clock`.
 *
 * LOCKSTEP_SEED is the seed. LOCKSTEP_STALLS is "START LENGTH PERIOD COUNT": COUNT times, the host
 * stands still for LENGTH seconds, first START seconds into the capture.
 */
#include "adapter/cmsis_dap/probe.h"
#include "base/bytes.h"
#include "base/wakeup.h"

#include <stdatomic.h>
#include <stdlib.h>

#define STAMP_SIZE 8

/* What the host needs to send a packet. */
#define HOST_TIME (5 * MICROSECOND)

/* A capture that sleeps this long waits for the main thread, which needs real time to act. */
#define LONG_SLEEP (50 * MILLISECOND)
#define PATIENCE_MS 500

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
Nanoseconds __wrap_clock_now(void);
void __wrap_clock_sleep(Nanoseconds duration);
void __wrap_wakeup_sleep_until(Wakeup *wakeup, Nanoseconds deadline);
void __real_wakeup_sleep_until(Wakeup *wakeup, Nanoseconds deadline);
PacketLink *__wrap_probe_open_tcp(Probe *probe, GError **error);
PacketLink *__real_probe_open_tcp(Probe *probe, GError **error);

static _Atomic Nanoseconds now = SECOND;
static GThread *main_thread;
static _Atomic bool capture_is_busy;

static struct {
    double start, length, period, count;
    Nanoseconds next;
} stalls;

__attribute__((constructor)) static void read_settings(void)
{
    main_thread = g_thread_self();
    g_random_set_seed((uint32_t)g_ascii_strtoull(g_getenv("LOCKSTEP_SEED") ?: "1", NULL, 0));
    char *text = (char *)g_getenv("LOCKSTEP_STALLS") ?: "";
    double *fields[] = {&stalls.start, &stalls.length, &stalls.period, &stalls.count};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        *fields[i] = g_ascii_strtod(text, &text);
}

static void reach(Nanoseconds instant)
{
    Nanoseconds seen = now;
    while (seen < instant && !atomic_compare_exchange_weak(&now, &seen, instant))
        continue;
}

static void note_capture_ended(G_GNUC_UNUSED void *unused)
{
    capture_is_busy = false;
}

Nanoseconds __wrap_clock_now(void)
{
    static GPrivate is_capture = G_PRIVATE_INIT(note_capture_ended);
    if (g_thread_self() == main_thread)
        return now;
    if (!g_private_get(&is_capture)) {
        g_private_set(&is_capture, &is_capture);
        capture_is_busy = true;
        stalls.next = now + (Nanoseconds)(stalls.start * SECOND);
    }
    if (stalls.count > 0 && now >= stalls.next) {
        now += (Nanoseconds)(stalls.length * SECOND);
        stalls.next += (Nanoseconds)(stalls.period * SECOND);
        stalls.count--;
    }
    return now;
}

/* The main thread's waits must not take time from a capture. */
void __wrap_clock_sleep(Nanoseconds duration)
{
    if (g_thread_self() == main_thread && capture_is_busy)
        g_usleep(duration / MICROSECOND);
    else
        reach(now + duration);
}

void __wrap_wakeup_sleep_until(Wakeup *wakeup, Nanoseconds deadline)
{
    if (deadline - now < LONG_SLEEP) {
        __real_wakeup_sleep_until(wakeup, 0);
        reach(deadline);
        return;
    }
    int64_t start = g_get_monotonic_time();
    capture_is_busy = false;
    __real_wakeup_sleep_until(wakeup, now + PATIENCE_MS * MILLISECOND);
    capture_is_busy = true;
    if (g_get_monotonic_time() - start >= PATIENCE_MS * G_TIME_SPAN_MILLISECOND)
        reach(deadline);
}

typedef struct {
    PacketLink link;
    PacketLink *inner;
} StampedLink;

static bool send_stamped(PacketLink *link, const uint8_t *packet, size_t size, size_t reply_size,
                         GError **error)
{
    PacketLink *inner = ((StampedLink *)link)->inner;
    g_autofree uint8_t *stamped = g_malloc(STAMP_SIZE + size);
    now += HOST_TIME;
    store_le(stamped, STAMP_SIZE, now);
    memcpy(stamped + STAMP_SIZE, packet, size);
    return inner->send(inner, stamped, STAMP_SIZE + size, STAMP_SIZE + reply_size, error);
}

static bool receive_stamped(PacketLink *link, GByteArray *packet, Nanoseconds timeout,
                            GError **error)
{
    PacketLink *inner = ((StampedLink *)link)->inner;
    if (!inner->receive(inner, packet, timeout, error))
        return false;
    if (packet->len < STAMP_SIZE)
        return fail(error, ERROR_LINK, "the simulator runs without --host-clock");
    reach((Nanoseconds)load_le(packet->data, STAMP_SIZE));
    g_byte_array_remove_range(packet, 0, STAMP_SIZE);
    return true;
}

static void close_stamped(PacketLink *link)
{
    PacketLink *inner = ((StampedLink *)link)->inner;
    inner->close(inner);
    g_free(link);
}

PacketLink *__wrap_probe_open_tcp(Probe *probe, GError **error)
{
    PacketLink *inner = __real_probe_open_tcp(probe, error);
    if (!inner)
        return NULL;
    StampedLink *stamped = g_new(StampedLink, 1);
    *stamped = (StampedLink){{.send = send_stamped,
                              .receive = receive_stamped,
                              .close = close_stamped,
                              .max_packet = inner->max_packet - STAMP_SIZE},
                             inner};
    return &stamped->link;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
