/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/rtos.h"

#include <string.h>

#define CORE_INDEX "[core]"

/* Each port has its own name for the count, or none. The last three are ESP-IDF's. */
#define FREERTOS(pointer, number)                                                                  \
    {"FreeRTOS",                                                                                   \
     pointer,                                                                                      \
     "pcTaskName",                                                                                 \
     number,                                                                                       \
     "IDLE\\d*",                                                                                   \
     .nesting = "ulPortInterruptNesting ullPortInterruptNesting ullPortInterruptNestings[core] "   \
                "port_uxInterruptNesting[core] port_interruptNesting[core] uxInterruptNesting"}
#define ZEPHYR(title, member)                                                                      \
    {title, "_kernel.cpus[core].current", member, .idle = "idle( \\d+)?|z_idle_threads.*",         \
     .nesting = "_kernel.cpus[core].nested"}
#define THREADX(index)                                                                             \
    {"ThreadX", "_tx_thread_current_ptr" index, "tx_thread_name",                                  \
     .nesting = "_tx_thread_system_state" index, .no_idle_task = true}

/* Which members exist depends on how the RTOS was configured. The first row that fits counts. */
static const RtosDescription known_descriptions[] = {
    FREERTOS("pxCurrentTCB[core]", "uxTCBNumber"), /* ESP-IDF up to 5.1 */
    FREERTOS("pxCurrentTCB[core]", NULL),
    FREERTOS("pxCurrentTCB", "uxTCBNumber"),
    FREERTOS("pxCurrentTCB", NULL),
    FREERTOS("pxCurrentTCBs[core]", "uxTCBNumber"),
    FREERTOS("pxCurrentTCBs[core]", NULL),
    ZEPHYR("Zephyr", "name"),
    ZEPHYR("Zephyr without CONFIG_THREAD_NAME", NULL),
    THREADX("[core]"),
    THREADX(""),
};

static GRegex *compile_idle(const char *pattern, GError **error)
{
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern);
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(whole, G_REGEX_RAW, 0, &cause);
    if (!regex)
        error_set(error, ERROR_INVALID, "-idle must be a regular expression, not '%s'", pattern);
    return regex;
}

bool rtos_description_check(const RtosDescription *description, GError **error)
{
    if (!description->current)
        return fail(error, ERROR_INVALID, "-current must name the pointer to the running task");
    g_autoptr(GRegex) idle = description->idle ? compile_idle(description->idle, error) : NULL;
    return idle || !description->idle;
}

void rtos_free(Rtos *rtos)
{
    g_clear_pointer(&rtos->next, rtos_free);
    g_clear_pointer(&rtos->idle, g_regex_unref);
    g_free(rtos);
}

static bool find_for_core(const Image *image, const char *path, unsigned core, Datum *datum,
                          GError **error)
{
    g_autoptr(GString) own = g_string_new(path);
    g_autofree char *index = g_strdup_printf("[%u]", core);
    g_string_replace(own, CORE_INDEX, index, 0);
    return image_find_datum(image, own->str, datum, error) || fail_within(error, "%s: ", own->str);
}

static bool find_current(Rtos *rtos, const RtosDescription *description, unsigned core,
                         GError **error)
{
    Datum *current = &rtos->current;
    if (!find_for_core(rtos->image, description->current, core, current, error))
        return false;
    if (current->kind != DATUM_POINTER)
        return fail(error, ERROR_INVALID, "%s is not a pointer", description->current);
    return !description->type || image_cast_pointer(rtos->image, current, description->type, error);
}

static bool find_nesting(Rtos *rtos, const char *paths, unsigned core)
{
    g_auto(GStrv) choices = g_strsplit(paths ?: "", " ", -1);
    Datum count;
    for (char **path = choices; *path && rtos->nesting.size == 0; path++) {
        if (find_for_core(rtos->image, *path, core, &count, NULL) && count.kind == DATUM_OTHER)
            rtos->nesting = count;
    }
    return !paths || rtos->nesting.size > 0;
}

static bool find_member(const Rtos *rtos, const char *path, Datum *member, GError **error)
{
    return !path || image_find_member(rtos->image, &rtos->current, path, member, error) ||
           fail_within(error, "%s in a task's control block: ", path);
}

static Rtos *lay_out(const RtosDescription *description, bool known, const Image *image,
                     unsigned core, GError **error)
{
    g_autoptr(Rtos) rtos = g_new0(Rtos, 1);
    *rtos = (Rtos){.name = description->name,
                   .image = image,
                   .no_idle_task = description->no_idle_task,
                   .target = description->target};
    rtos->per_core = strstr(description->current, CORE_INDEX) &&
                     find_for_core(image, description->current, 1, &rtos->current, NULL);
    core = rtos->per_core ? core : 0;
    if (!find_current(rtos, description, core, error) ||
        !find_member(rtos, description->task_name, &rtos->task_name, error) ||
        !find_member(rtos, description->serial, &rtos->serial, error))
        return NULL;
    if (rtos->task_name.kind == DATUM_OTHER) {
        error_set(error, ERROR_INVALID, "%s is neither characters nor a pointer to them",
                  description->task_name);
        return NULL;
    }
    if (!find_nesting(rtos, description->nesting, core) && !known) {
        error_set(error, ERROR_INVALID, "%s is not a variable that holds a number",
                  description->nesting);
        return NULL;
    }
    if (description->idle)
        rtos->idle = compile_idle(description->idle, NULL);
    return g_steal_pointer(&rtos);
}

/* NULL without an error if the file has none. */
static Rtos *find_in_image(const GArray *described, const Image *image, unsigned core,
                           GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (unsigned i = 0; i < described->len + G_N_ELEMENTS(known_descriptions); i++) {
        bool known = i >= described->len;
        const RtosDescription *description = known ? &known_descriptions[i - described->len]
                                                   : &g_array_index(described, RtosDescription, i);
        const char *path = description->current;
        g_autofree char *variable = g_strndup(path, strcspn(path, ".["));
        if (!image_has_variable(image, variable))
            continue;
        g_clear_error(&failure);
        Rtos *rtos = lay_out(description, known, image, core, &failure);
        if (rtos)
            return rtos;
        g_prefix_error(&failure, "cannot follow the tasks of %s: ", description->name);
        if (!known)
            break;
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static void explain_missing_rtos(const GArray *described, const Symbols *symbols, GError **error)
{
    if (symbols_images(symbols)->len == 0) {
        error_set(error, ERROR_INVALID, "-tasks needs the firmware's ELF file: give it with -elf");
        return;
    }
    for (unsigned i = 0; i < symbols_images(symbols)->len; i++) {
        const Image *image = symbols_images(symbols)->pdata[i];
        if (image->debug_problem) {
            error_set(error, ERROR_INVALID, "-tasks finds no kernel: %s", image->debug_problem);
            return;
        }
    }
    g_autoptr(GString) others = g_string_new(NULL);
    for (unsigned i = 0; i < described->len; i++) {
        const RtosDescription *description = &g_array_index(described, RtosDescription, i);
        g_string_append_printf(others, "%s (%s), ", description->name, description->current);
    }
    error_set(
        error, ERROR_INVALID,
        "-tasks finds no kernel in the ELF's debug information: it looked for %sFreeRTOS, "
        "Zephyr and ThreadX; compile the kernel with -g, or describe it with 'profile kernel'",
        others->str);
}

Rtos *rtos_find(const GArray *described, const Symbols *symbols, unsigned core, GError **error)
{
    g_autoptr(GError) failure = NULL;
    const GPtrArray *images = symbols_images(symbols);
    Rtos *first = NULL, **end = &first;
    for (unsigned i = 0; i < images->len; i++) {
        if ((*end = find_in_image(described, images->pdata[i], core, failure ? NULL : &failure)))
            end = &(*end)->next;
    }
    if (!first && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (!first)
        explain_missing_rtos(described, symbols, error);
    return first;
}
