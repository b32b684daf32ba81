/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/source/wakeups.h"

#include "symbol/image.h"

/* It starts long, since too long a time only costs rate. */
#define FIRST_QUIET_TIME (2 * MILLISECOND)
#define SHORTEST_QUIET_TIME (20 * MICROSECOND)
#define LONGEST_QUIET_TIME (32 * MILLISECOND)

/* Work that a halt sets off shows in every check, and the firmware's own only in some. */
#define CHECKS_PER_VERDICT 8
#define AWAKE_CHECKS_OF_EXTRA_WORK 7

/* Where fewer halts than this wake the core, it is awake by itself, whatever the checks say. */
#define LEAST_SHARE_OF_WAKEUPS 0.2
#define SAMPLES_PER_VERDICT 16

/* The shorter time is still longer than the half that has been checked. */
#define GROWTH 2
#define SHRINKAGE 0.7

bool wakeups_pc_sleeps(const Wakeups *wakeups, uint64_t pc)
{
    const Image *image = symbols_image(wakeups->symbols, pc);
    return image && image_waits_at(image, pc);
}

static void give_verdict(Wakeups *wakeups, bool too_short)
{
    double scaled = (double)wakeups->quiet_time * (too_short ? GROWTH : SHRINKAGE);
    wakeups->quiet_time = CLAMP((Nanoseconds)scaled, SHORTEST_QUIET_TIME, LONGEST_QUIET_TIME);
    wakeups->tally = (CheckTally){0};
}

static bool are_rare(const CheckTally *tally)
{
    return tally->wakeups < LEAST_SHARE_OF_WAKEUPS * tally->samples;
}

/* The status is read just before the halt, and in between the core may wake or fall asleep. */
static bool slept_until_halt(Wakeups *wakeups, const Sample *sample)
{
    if (sample->asleep && wakeups_pc_sleeps(wakeups, sample->pc)) {
        wakeups->sleep_pc = sample->pc;
        wakeups->asleep_at_wfi++;
        return true;
    }
    wakeups->asleep_elsewhere += sample->asleep;
    /* Without the code, or where the core sleeps on return from handlers, the PC tells nothing. */
    bool pc_tells = symbols_image(wakeups->symbols, sample->pc) &&
                    wakeups->asleep_elsewhere <= wakeups->asleep_at_wfi + 1;
    return pc_tells ? sample->pc == wakeups->sleep_pc : sample->asleep;
}

void wakeups_note_sample(Wakeups *wakeups, Sample *sample)
{
    wakeups->woke = wakeups->core_tells ? slept_until_halt(wakeups, sample)
                                        : wakeups_pc_sleeps(wakeups, sample->pc);
    if (wakeups->woke && !wakeups->quiet_time)
        wakeups->quiet_time = FIRST_QUIET_TIME;
    wakeups->tally.samples++;
    wakeups->tally.wakeups += wakeups->woke;
    sample->asleep = wakeups->woke && wakeups->core_tells;
    if (wakeups->quiet_time && wakeups->tally.samples >= SAMPLES_PER_VERDICT &&
        are_rare(&wakeups->tally))
        give_verdict(wakeups, false);
}

void wakeups_note_check(Wakeups *wakeups, Nanoseconds quiet_time, bool asleep)
{
    CheckTally *tally = &wakeups->tally;
    /* Bursts in flight still have the time from before the last verdict. */
    if (!wakeups->woke || quiet_time != wakeups->quiet_time)
        return;
    tally->awake += !asleep;
    if (++tally->checks == CHECKS_PER_VERDICT)
        give_verdict(wakeups, tally->awake >= AWAKE_CHECKS_OF_EXTRA_WORK && !are_rare(tally));
}

/* The quiet time settles at two to four times that work. */
Nanoseconds wakeups_extra_work(const Wakeups *wakeups)
{
    return wakeups->quiet_time > SHORTEST_QUIET_TIME ? wakeups->quiet_time / 4 : 0;
}
