/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/rtos.h"

#include <string.h>

#define CORE_INDEX "[core]"

#define FREERTOS_IDLE "IDLE\\d*"
#define ZEPHYR_CURRENT "_kernel.cpus" CORE_INDEX ".current"
#define ZEPHYR_IDLE "idle( \\d+)?|z_idle_threads.*"

/* Which members exist depends on how the RTOS was configured. The first row that fits counts. */
static const RtosDescription known_descriptions[] = {
    {"FreeRTOS", "pxCurrentTCB", "pcTaskName", "uxTCBNumber", FREERTOS_IDLE},
    {"FreeRTOS", "pxCurrentTCB", "pcTaskName", NULL, FREERTOS_IDLE},
    {"FreeRTOS", "pxCurrentTCBs" CORE_INDEX, "pcTaskName", "uxTCBNumber", FREERTOS_IDLE},
    {"FreeRTOS", "pxCurrentTCBs" CORE_INDEX, "pcTaskName", NULL, FREERTOS_IDLE},
    {"Zephyr", ZEPHYR_CURRENT, "name", NULL, ZEPHYR_IDLE},
    {"Zephyr without CONFIG_THREAD_NAME", ZEPHYR_CURRENT, NULL, NULL, ZEPHYR_IDLE},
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
    g_clear_pointer(&rtos->idle, g_regex_unref);
    g_free(rtos);
}

static bool find_current(Rtos *rtos, const char *path, unsigned core, GError **error)
{
    g_autoptr(GString) own = g_string_new(path);
    g_autofree char *index = g_strdup_printf("[%u]", core);
    g_string_replace(own, CORE_INDEX, index, 0);
    if (!image_find_datum(rtos->image, own->str, &rtos->current, error))
        return fail_within(error, "%s: ", own->str);
    return rtos->current.kind == DATUM_POINTER ||
           fail(error, ERROR_INVALID, "%s is not a pointer", own->str);
}

static bool find_member(const Rtos *rtos, const char *path, Datum *member, GError **error)
{
    return !path || image_find_member(rtos->image, &rtos->current, path, member, error) ||
           fail_within(error, "%s in a task's control block: ", path);
}

static Rtos *lay_out(const RtosDescription *description, const Image *image, unsigned core,
                     GError **error)
{
    g_autoptr(Rtos) rtos = g_new0(Rtos, 1);
    rtos->name = description->name;
    rtos->image = image;
    if (!find_current(rtos, description->current, core, error) ||
        !find_member(rtos, description->task_name, &rtos->task_name, error) ||
        !find_member(rtos, description->serial, &rtos->serial, error))
        return NULL;
    if (rtos->task_name.kind == DATUM_OTHER) {
        error_set(error, ERROR_INVALID, "%s is neither characters nor a pointer to them",
                  description->task_name);
        return NULL;
    }
    if (description->idle)
        rtos->idle = compile_idle(description->idle, NULL);
    return g_steal_pointer(&rtos);
}

static const Image *image_with(const Symbols *symbols, const RtosDescription *description)
{
    const char *path = description->current;
    g_autofree char *variable = g_strndup(path, strcspn(path, ".["));
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++) {
        if (image_has_variable(images->pdata[i], variable))
            return images->pdata[i];
    }
    return NULL;
}

static void explain_absence(const GArray *described, const Symbols *symbols, GError **error)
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
    error_set(error, ERROR_INVALID,
              "-tasks finds no kernel in the ELF's debug information: it looked for %sFreeRTOS and "
              "Zephyr; compile the kernel with -g, or describe it with 'profile kernel'",
              others->str);
}

Rtos *rtos_find(const GArray *described, const Symbols *symbols, unsigned core, GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (unsigned i = 0; i < described->len + G_N_ELEMENTS(known_descriptions); i++) {
        bool users = i < described->len;
        const RtosDescription *description = users ? &g_array_index(described, RtosDescription, i)
                                                   : &known_descriptions[i - described->len];
        const Image *image = image_with(symbols, description);
        if (!image)
            continue;
        g_clear_error(&failure);
        Rtos *rtos = lay_out(description, image, core, &failure);
        if (rtos)
            return rtos;
        g_prefix_error(&failure, "cannot follow the tasks of %s: ", description->name);
        if (users)
            break;
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        explain_absence(described, symbols, error);
    return NULL;
}
