/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/capture.h"

#include "sampler/lane.h"
#include "sampler/method.h"
#include "sampler/runtime/runtime.h"
#include "sampler/stacks.h"
#include "target/type.h"

#define NEVER INT64_MAX

/* Cores take turns at the link. Turns vary in length, or firmware could keep step with them. */
#define SHORTEST_TURN (10 * MILLISECOND)
#define LONGEST_TURN (20 * MILLISECOND)

/* How often a core that was off is tried again. */
#define JOIN_INTERVAL (200 * MILLISECOND)

typedef struct {
    Target *target;
    Lane *_Atomic lane; /* NULL while the core is out of reach */
    Inspector *stacks;
    Rtos *rtos;
    Nanoseconds next_turn;
    bool resumed; /* it was found halted */
} Seat;

struct Capture {
    CaptureOptions options;
    Symbols *symbols; /* its own, since look-ups are not thread-safe */
    Seat *seats;
    unsigned count;

    Results *results;
    Runtime *runtime; /* NULL without -calls and -timing */
    char *trouble;

    GThread *thread;
    Wakeup *wakeup;
    _Atomic bool stop, ended;
};

/* Leaves NULL in *context where there is nothing to read. */
static bool open_context(const Capture *capture, const Seat *seat, Source *source,
                         Context **context, GError **error)
{
    const Target *target = seat->target;
    if (capture->options.exceptions && !target->type->exceptions)
        return fail(error, ERROR_UNSUPPORTED, "-exceptions needs a Cortex-M, and %s is of type %s",
                    target->name, target->type->name);
    if (!seat->rtos && !(context_wanted(&capture->options) && target->type->exceptions))
        return true;
    *context =
        context_open(source, capture->symbols, seat->rtos, capture->options.stack_memory, error);
    return *context;
}

static bool open_lane(Capture *capture, Seat *seat, GError **error)
{
    const CaptureOptions *options = &capture->options;
    const char *method;
    if (!target_refresh(seat->target, error))
        return false;
    /* Alone it is waited for in its lane; among others it has to be named as missing. */
    if (capture->count > 1 && seat->target->state == TARGET_RESET)
        return fail(error, ERROR_STATE, "it is held in reset");
    if (options->stacks && !seat->stacks &&
        !(seat->stacks =
              stack_inspector_new(seat->target, capture->symbols, options->stack_memory, error)))
        return false;
    Source *source = method_open(seat->target, options, &method, error);
    if (!source)
        return false;
    source->inspector = seat->stacks;
    Region *region = NULL;
    g_autoptr(Context) context = NULL;
    if (!open_context(capture, seat, source, &context, error) ||
        (region_wanted(options) &&
         !(region = region_open(seat->target, capture->symbols, options, error)))) {
        LINK_LOCKED(seat->target->lock);
        source->operations->close(source, NULL);
        return false;
    }
    unsigned core = results_add_core(capture->results, source, method);
    seat->lane = lane_new(source, region, g_steal_pointer(&context), options, capture->results,
                          core, capture->wakeup);
    return true;
}

/* Returns when the core wants its next turn, or LANE_DONE. */
static Nanoseconds take_turn(Capture *capture, Seat *seat, Nanoseconds end)
{
    if (!seat->lane && !open_lane(capture, seat, NULL))
        return clock_now() + JOIN_INTERVAL;
    if (capture->count > 1)
        end =
            MIN(end, clock_now() + (Nanoseconds)g_random_double_range(SHORTEST_TURN, LONGEST_TURN));
    return lane_take_turn(seat->lane, end, &capture->stop);
}

static void *sample(void *context)
{
    Capture *capture = context;
    results_start_clock(capture->results);
    Nanoseconds end = capture->options.duration ? clock_now() + capture->options.duration : NEVER;
    while (!capture->stop && clock_now() < end) {
        Nanoseconds next_turn = LANE_DONE, pause = MIN(end, runtime_keep_up(capture->runtime));
        for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++) {
            if (seat->lane || clock_now() >= seat->next_turn)
                seat->next_turn = take_turn(capture, seat, pause);
            next_turn = MIN(next_turn, seat->next_turn);
        }
        if (next_turn == LANE_DONE)
            break;
        if (next_turn > clock_now())
            wakeup_sleep_until(capture->wakeup, MIN(next_turn, pause));
    }
    for (unsigned i = 0; i < capture->count; i++) {
        if (capture->seats[i].lane)
            lane_finish(capture->seats[i].lane);
    }
    results_stop_clock(capture->results);
    runtime_finish(capture->runtime);
    capture->ended = true;
    g_main_context_wakeup(NULL);
    return NULL;
}

/* Fails, for the first core's reason, only if none can be sampled. */
static bool open_lanes(Capture *capture, GError **error)
{
    g_autoptr(GError) first_failure = NULL;
    bool any = false;
    for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++) {
        g_autoptr(GError) failure = NULL;
        if (target_poll(seat->target, &failure) && open_lane(capture, seat, &failure)) {
            any = true;
            continue;
        }
        seat->next_turn = clock_now() + JOIN_INTERVAL;
        if (capture->count > 1)
            g_message("%s is skipped until it can be sampled: %s", seat->target->name,
                      failure->message);
        if (!first_failure)
            first_failure = g_steal_pointer(&failure);
    }
    if (!any)
        g_propagate_error(error, g_steal_pointer(&first_failure));
    return any;
}

static bool resume_halted_cores(Capture *capture, GError **error)
{
    /* Noted first: a core may take the others of its group along. */
    for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++)
        seat->resumed = seat->target->state == TARGET_HALTED;
    for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++) {
        if (seat->resumed && seat->target->state == TARGET_HALTED &&
            !target_resume(seat->target, error))
            return false;
    }
    return true;
}

static bool is_followed(const Capture *capture, const Rtos *rtos)
{
    for (unsigned i = 0; i < capture->count; i++) {
        const Rtos *other = capture->seats[i].rtos;
        if (other && other->current.address == rtos->current.address)
            return true;
    }
    return false;
}

/* An RTOS that has one current task is taken to run on the first core. */
static bool find_kernels(Capture *capture, const GArray *described, GError **error)
{
    for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++) {
        const Target *target = seat->target;
        bool first = seat == capture->seats;
        g_autoptr(Rtos) rtos =
            rtos_find(described, capture->symbols, target->core_id, first ? error : NULL);
        if (!rtos && first)
            return false;
        if (rtos && !is_followed(capture, rtos)) {
            g_message("Following the tasks of %s on %s", rtos->name, target->name);
            seat->rtos = g_steal_pointer(&rtos);
        } else {
            g_message("The kernel has no current task for %s (-coreid %u)", target->name,
                      target->core_id);
        }
    }
    return true;
}

/* A core that has gone off is no failure of the capture; a lost probe or chip is. */
static bool close_lanes(Capture *capture, GError **error)
{
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    bool chip_answers = false;
    for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++) {
        GError *failure = NULL;
        if (!seat->lane)
            continue;
        if (!capture->trouble)
            capture->trouble = g_strdup(lane_trouble(seat->lane));
        if (!lane_close(seat->lane, &failure))
            g_ptr_array_add(failures, failure);
        chip_answers |= !failure || error_is(failure, ERROR_STATE);
    }
    if (failures->len > 0 && !chip_answers)
        g_propagate_error(error, g_ptr_array_steal_index(failures, 0));
    for (unsigned i = 0; i < failures->len; i++)
        g_warning("%s", ((GError *)failures->pdata[i])->message);
    return chip_answers;
}

/* After the lanes, so that its interval starts with theirs. Closes them if it fails. */
static bool open_runtime(Capture *capture, GError **error)
{
    if (!runtime_wanted(&capture->options))
        return true;
    const Seat *seat = capture->seats;
    while (!seat->lane)
        seat++;
    capture->runtime =
        runtime_open(seat->target, capture->symbols, &capture->options, capture->results, error);
    if (!capture->runtime)
        close_lanes(capture, NULL);
    return capture->runtime;
}

static bool needs_symbols(const CaptureOptions *options)
{
    return options->stacks || context_wanted(options) || region_wanted(options) ||
           runtime_wanted(options);
}

Capture *capture_start(const CaptureSubject *subject, const CaptureOptions *options, GError **error)
{
    if (region_wanted(options) && subject->targets->len > 1) {
        error_set(error, ERROR_INVALID, "-from and -until follow one core; name it with -targets");
        return NULL;
    }
    Symbols *symbols = symbols_open(needs_symbols(options) ? subject->elves : NULL, error);
    if (!symbols)
        return NULL;
    Capture *capture = g_new(Capture, 1);
    *capture = (Capture){.options = *options,
                         .symbols = symbols,
                         .seats = g_new0(Seat, subject->targets->len),
                         .count = subject->targets->len,
                         .results = results_new(),
                         .wakeup = wakeup_new()};
    for (unsigned i = 0; i < capture->count; i++)
        capture->seats[i].target = subject->targets->pdata[i];

    if ((!options->tasks || find_kernels(capture, subject->kernels, error)) &&
        open_lanes(capture, error) && open_runtime(capture, error)) {
        capture->thread = g_thread_new("capture", sample, capture);
        /* Last, so that the first thing that a core does is sampled too. */
        if (!options->run_halted_core || resume_halted_cores(capture, error))
            return capture;
        capture_stop(capture, NULL);
    }
    capture_free(capture);
    return NULL;
}

bool capture_ended(const Capture *capture)
{
    return capture->ended;
}

bool capture_stop(Capture *capture, GError **error)
{
    capture->stop = true;
    wakeup_signal(capture->wakeup);
    g_thread_join(capture->thread);

    bool clean = close_lanes(capture, error);
    for (Seat *seat = capture->seats; seat < capture->seats + capture->count; seat++) {
        if (seat->resumed && seat->target->state != TARGET_HALTED)
            clean &= target_halt_and_wait(seat->target, clean ? error : NULL);
    }
    return clean && runtime_check(capture->runtime, error);
}

void capture_collect_calls(Capture *capture)
{
    runtime_harvest(capture->runtime);
}

void capture_collect_witnesses(Capture *capture)
{
    for (unsigned i = 0; i < capture->count; i++) {
        if (capture->seats[i].lane)
            lane_collect_witnesses(capture->seats[i].lane);
    }
}

Results *capture_results(const Capture *capture)
{
    return capture->results;
}

const char *capture_trouble(const Capture *capture)
{
    return capture->trouble;
}

void capture_free(Capture *capture)
{
    runtime_free(capture->runtime);
    wakeup_free(capture->wakeup);
    results_free(capture->results);
    for (unsigned i = 0; i < capture->count; i++) {
        stack_inspector_free(capture->seats[i].stacks);
        g_clear_pointer(&capture->seats[i].rtos, rtos_free);
    }
    symbols_free(capture->symbols);
    g_free(capture->seats);
    g_free(capture->trouble);
    g_free(capture);
}
