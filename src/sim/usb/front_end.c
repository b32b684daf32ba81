/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The --usb front end: puts one of the models on a socket. */
#include "base/error.h"
#include "sim/probe/cmsis_dap.h"
#include "sim/usb/descriptors.h"
#include "sim/usb/nodes.h"

#include <stdio.h>

static const UsbModel *const families[] = {usb_dap_models, usb_stlink_models, usb_ftdi_models,
                                           usb_jlink_models};

typedef struct {
    char *name, *path, *serial;
    UsbNodes *nodes;
} UsbFrontEnd;

static void *create(GOptionGroup *options)
{
    UsbFrontEnd *usb = g_new0(UsbFrontEnd, 1);
    const GOptionEntry entries[] = {
        {"usb", 0, 0, G_OPTION_ARG_STRING, &usb->name, "Emulate this USB probe", "MODEL"},
        {"usb-socket", 0, 0, G_OPTION_ARG_FILENAME, &usb->path, "Where the USB probe listens",
         "PATH"},
        {"usb-serial", 0, 0, G_OPTION_ARG_STRING, &usb->serial, "The USB probe's serial number",
         "TEXT"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(options, entries);
    return usb;
}

static bool find_model(const char *name, UsbModel *found, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const UsbModel *model = families[i]; model->name; model++) {
            if (g_str_equal(model->name, name)) {
                *found = *model;
                return true;
            }
            g_string_append_printf(known, " %s", model->name);
        }
    }
    return fail(error, ERROR_INVALID, "there is no USB probe \"%s\"; choose from:%s", name,
                known->str);
}

static bool apply_settings(UsbModel *model, const ProbeSettings *settings, GError **error)
{
    if (settings->packet_count && !model->packet_count)
        return fail(error, ERROR_INVALID, "%s has no packet count", model->name);
    if (settings->packet_size && (!model->packet_count || usb_is_hid(model)))
        return fail(error, ERROR_INVALID, "%s has a fixed packet size", model->name);
    if (settings->packet_count)
        model->packet_count = settings->packet_count;
    if (settings->packet_size)
        model->packet_size = settings->packet_size;
    return !model->packet_count ||
           cmsis_dap_check_packets(model->packet_size, model->packet_count, error);
}

static bool start(void *self, const Bench *bench, GError **error)
{
    UsbFrontEnd *usb = self;
    if (!usb->name && !usb->path)
        return true;
    if (!usb->name || !usb->path)
        return fail(error, ERROR_INVALID, "--usb and --usb-socket need each other");

    UsbModel model;
    if (!find_model(usb->name, &model, error) || !apply_settings(&model, &bench->settings, error))
        return false;
    if (usb->serial)
        model.serial = usb->serial;
    usb->nodes = usb_nodes_new(bench, &model, usb->path, error);
    if (!usb->nodes)
        return false;
    printf("usb %s\n", usb->path);
    fflush(stdout);
    return true;
}

static void set_plugged(void *self, bool plugged)
{
    UsbFrontEnd *usb = self;
    if (usb->nodes)
        usb_nodes_set_plugged(usb->nodes, plugged);
}

static void destroy(void *self)
{
    UsbFrontEnd *usb = self;
    usb_nodes_free(usb->nodes);
    g_free(usb->name);
    g_free(usb->path);
    g_free(usb->serial);
    g_free(usb);
}

const FrontEnd usb_front_end = {create, start, set_plugged, destroy};
