/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/annotate/context.h"

#include "capture/annotate/attribution.h"
#include "rtos/interrupts.h"
#include "rtos/tasks.h"
#include "rtos/threadx.h"
#include "rtos/vectors.h"
#include "symbol/image.h"
#include "target/type.h"

/* Above every exception's number, and below every address of a Task. */
#define EXCEPTION_LIMIT 512

#define PENDSV 14

/* The RTOS of one ELF file. */
typedef struct {
    const Rtos *rtos;
    Tasks *tasks;
    AddressRange wait_loop;
} Kernel;

struct Context {
    HaltHook hook; /* where a batch cannot read memory */
    bool streams;  /* the source's samples come with their exception */

    Target *target;
    const Symbols *symbols;
    const ExceptionModel *exceptions; /* or NULL, and then so are the vectors */
    Vectors *vectors;
    GArray *kernels;      /* Kernel: those that the core may run */
    const Kernel *kernel; /* whose variables are read; NULL if there is none */
    bool runs_kernel;     /* among several programs, the core has been seen in that one */
    HandlerCode *handler_code;

    GArray *words; /* uint64_t: addresses */
    unsigned exception_word;
    Attribution *attribution;
    uint64_t sleepers, woken; /* said to be asleep, and then found in the idle task or at work */
};

/* What one reading of those words says. */
typedef struct {
    unsigned exception;
    const Task *task;
} Owners;

/*
 * The task's pointer is read before the exception, so the two may straddle the end of a context
 * switch. The time from a switch to the end of its handler is the same for every task, so that
 * error cancels out. In the other order it would not: a switch takes longer to reach from a tick
 * than from a call.
 */
static void list_words(Context *context)
{
    g_array_set_size(context->words, 0);
    if (context->kernel)
        tasks_list_pointer(context->kernel->tasks, context->words);
    context->exception_word = context->words->len;
    if (context->exceptions)
        g_array_append_val(context->words, context->exceptions->active_register);
    if (context->kernel)
        tasks_list_blocks(context->kernel->tasks, context->words);
}

/* Cores may have programs of their own, and a boot loader may have its own kernel. */
static const Kernel *kernel_at(const Context *context, uint64_t pc)
{
    if (context->kernel && image_section(context->kernel->rtos->image, pc))
        return context->kernel;
    for (unsigned i = 0; i < context->kernels->len; i++) {
        const Kernel *kernel = &g_array_index(context->kernels, Kernel, i);
        if (image_section(kernel->rtos->image, pc))
            return kernel;
    }
    return NULL;
}

static bool waits_in_pendsv(const Context *context, Owners owners)
{
    return owners.task && context->kernel->rtos->no_idle_task;
}

/* That handler also switches tasks. Without its labels, the few cycles of a switch count as idle.
 */
static bool switches_tasks(const Context *context, const Sample *sample)
{
    AddressRange loop = context->kernel->wait_loop;
    return sample->has_pc && loop.end && (sample->pc < loop.start || sample->pc >= loop.end) &&
           symbols_function(context->symbols, sample->pc) ==
               symbols_function(context->symbols, loop.start);
}

static bool waits(const Context *context, uint64_t pc)
{
    const Image *image = symbols_image(context->symbols, pc);
    return image && image_waits_at(image, pc);
}

/*
 * A core is asked whether it sleeps just before its halt, and may wake or fall asleep in between.
 * The two cancel out, but not beside an idle task: that is no load either way, so those that woke
 * must count as load. If most seem to have woken, the core sleeps elsewhere, as on exit.
 */
static bool has_woken(Context *context, const Sample *sample, Owners owners)
{
    if (!sample->asleep || !owners.task)
        return false;
    bool interrupted = in_interrupt(owners.task->name, (int)owners.exception);
    bool at_work = (interrupted || !owners.task->idle) && !waits(context, sample->pc);
    context->sleepers += !at_work && owners.task->idle;
    context->woken += at_work;
    return at_work && context->woken <= context->sleepers;
}

static void describe(Context *context, Sample *sample, Owners owners)
{
    if (waits_in_pendsv(context, owners) && owners.exception == PENDSV &&
        !switches_tasks(context, sample))
        owners.task = tasks_scheduler_waits(context->kernel->tasks);
    sample->asleep &= !has_woken(context, sample, owners);
    if (context->exceptions) {
        sample->has_exception = true;
        sample->exception = owners.exception;
        sample->handler = vectors_handler(context->vectors, owners.exception);
    }
    if (owners.task) {
        sample->task = owners.task->name;
        sample->idle_task = owners.task->idle;
    }
}

static bool read_halted(HaltHook *hook, G_GNUC_UNUSED const uint64_t *prefetched, Sample *sample,
                        G_GNUC_UNUSED GError **error)
{
    Context *context = (Context *)hook;
    Target *target = context->target;
    const Kernel *kernel = kernel_at(context, sample->pc);
    context->kernel = kernel ?: context->kernel;
    context->runs_kernel |= kernel != NULL;
    if (!context->runs_kernel)
        return true;

    Owners owners = {.task = tasks_read_current(context->kernel->tasks)};
    const Register *xpsr = target_find_register(target, "xpsr"); /* behind a GDB stub */
    uint64_t status;
    if (xpsr && target->type->read_register(target, xpsr, &status, NULL)) {
        sample->has_exception = true;
        sample->exception = owners.exception = status % EXCEPTION_LIMIT;
    } else if (handler_code_runs(context->handler_code, sample->pc, owners.task->idle)) {
        owners.task = tasks_in_interrupt(context->kernel->tasks);
    }
    describe(context, sample, owners);
    return true;
}

/* The arguments are as for tasks_interpret(). */
static Owners interpret(Context *context, const uint32_t *reading, const uint32_t *previous)
{
    Owners owners = {0};
    if (context->exceptions) {
        owners.exception = reading[context->exception_word] & context->exceptions->active_mask;
        vectors_handler(context->vectors, owners.exception); /* so that its code is known */
    }
    if (context->runs_kernel)
        owners.task = tasks_interpret(context->kernel->tasks, reading, previous);
    return owners;
}

/*
 * A kernel that waits in PendSV may begin or end its wait between the read of the pointer and that
 * of the exception. Both mixtures would count as load, so the pointer alone decides.
 */
static Owners follow_pointer(const Context *context, Owners owners)
{
    if (waits_in_pendsv(context, owners) && (owners.exception == 0 || owners.exception == PENDSV))
        owners.exception = task_is_none(owners.task) ? PENDSV : 0;
    return owners;
}

/*
 * One account for each row of a report: a handler's time is not its task's. With separate accounts,
 * a task that is often interrupted, as the idle one is, would make that time up from other tasks.
 */
static const void *payer(Owners owners)
{
    return owners.exception ? GUINT_TO_POINTER(owners.exception) : (const void *)owners.task;
}

static Owners attribute(Context *context, const Sample *sample, Owners before, Owners after,
                        bool asleep)
{
    /* Unless the scheduler has yet to start. */
    if (before.exception || after.exception || before.task != after.task) {
        before = follow_pointer(context, before);
        after = follow_pointer(context, after);
    }
    uint64_t place = sample->has_pc ? sample->pc : UINT64_MAX;
    const Function *function = sample->has_pc ? symbols_function(context->symbols, place) : NULL;
    place = function ? function->address : place;

    Evidence evidence = {payer(before), payer(after), place, NULL, asleep};
    if (context->vectors)
        evidence.by_code = GUINT_TO_POINTER(vectors_owner(context->vectors, function));
    const void *chosen = attribution_choose(context->attribution, &evidence);
    if (chosen == evidence.before || chosen == evidence.after)
        return chosen == evidence.before ? before : after;
    if (GPOINTER_TO_SIZE(chosen) >= EXCEPTION_LIMIT)
        return (Owners){0, chosen};
    return (Owners){GPOINTER_TO_UINT(chosen), before.task};
}

static void add_handlers(Context *context, Burst *burst)
{
    for (unsigned i = 0; i < burst->outcome.samples->len; i++) {
        Sample *sample = burst_sample(burst, i);
        sample->handler = vectors_handler(context->vectors, sample->exception);
    }
}

/* The kernel in whose program the burst's samples lie, the present one first; or NULL. */
static const Kernel *kernel_of_burst(const Context *context, const Burst *burst)
{
    const Kernel *found = NULL;
    for (unsigned i = 0; i < burst->outcome.samples->len && found != context->kernel; i++) {
        const Sample *sample = burst_sample(burst, i);
        found = (sample->has_pc ? kernel_at(context, sample->pc) : NULL) ?: found;
    }
    return found;
}

void context_complete(Context *context, Burst *burst, bool failed, const SleepDetector *sleep)
{
    if (context->streams && !failed)
        add_handlers(context, burst);
    if (context->words->len == 0)
        return;
    /* The link is in no state to bring their names. */
    if (failed) {
        burst->outcome.lost += burst->outcome.samples->len;
        g_array_set_size(burst->outcome.samples, 0);
    }
    const Kernel *kernel = kernel_of_burst(context, burst);
    if (kernel)
        context->runs_kernel = kernel == context->kernel;
    for (unsigned i = 0; i < burst->outcome.samples->len; i++) {
        Sample *sample = burst_sample(burst, i);
        const uint32_t *before = &g_array_index(burst->outcome.readings, uint32_t, sample->before);
        const uint32_t *after = &g_array_index(burst->outcome.readings, uint32_t, sample->after);
        Owners owners = interpret(context, before, before == after ? before : NULL);
        if (before != after) {
            bool asleep = sleep_detector_says_asleep(sleep, sample->has_pc, sample->pc);
            owners = attribute(context, sample, owners, interpret(context, after, before), asleep);
        }
        describe(context, sample, owners);
    }
    context->kernel = kernel ?: context->kernel;
    list_words(context);
}

static void kernel_clear(void *kernel)
{
    tasks_free(((Kernel *)kernel)->tasks);
}

Context *context_open(Source *source, const Symbols *symbols, const Rtos *rtos,
                      AddressRange named_memory, GError **error)
{
    Target *target = source->target;
    KnownMemory memory = {target, symbols, named_memory};
    g_autoptr(GArray) kernels = g_array_new(false, false, sizeof(Kernel));
    g_array_set_clear_func(kernels, kernel_clear);
    for (const Rtos *each = rtos; each; each = each->next) {
        Kernel kernel = {each, tasks_new(target, each, memory, error),
                         threadx_wait_loop(each->image)};
        if (!kernel.tasks)
            return NULL;
        g_array_append_val(kernels, kernel);
    }
    Context *context = g_new(Context, 1);
    *context = (Context){
        .hook = {read_halted},
        .streams = source->method->streams,
        .target = target,
        .symbols = symbols,
        .exceptions = target->type->exceptions,
        .vectors = target->type->exceptions ? vectors_new(target, symbols) : NULL,
        .kernels = g_array_ref(kernels),
        .kernel = rtos ? &g_array_index(kernels, Kernel, 0) : NULL,
        .runs_kernel = rtos && symbols_images(symbols)->len == 1,
        .handler_code = handler_code_new(target, symbols),
        .words = g_array_new(false, false, sizeof(uint64_t)),
        .attribution = attribution_new(),
    };
    if (context->streams)
        return context;
    if (target->type->batches->reads_memory) {
        list_words(context);
        source->request.context_words = context->words;
    } else {
        g_ptr_array_add(source->request.halt_hooks, &context->hook);
    }
    return context;
}

void context_free(Context *context)
{
    attribution_free(context->attribution);
    g_array_unref(context->words);
    g_array_unref(context->kernels);
    handler_code_free(context->handler_code);
    g_clear_pointer(&context->vectors, vectors_free);
    g_free(context);
}
