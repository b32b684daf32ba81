/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/admin.h"

#include "sim/usb/descriptors.h"

static const char *const spoil_names[] = {
    [SPOIL_NOTHING] = "nothing", [SPOIL_SHORT] = "short",   [SPOIL_OVERSIZED] = "oversized",
    [SPOIL_GARBLED] = "garbled", [SPOIL_SILENT] = "silent",
};

static bool plan_spoil(UsbDevice *device, const char *name, int reply)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spoil_names); i++) {
        if (reply > 0 && g_str_equal(name, spoil_names[i])) {
            device->spoil = i;
            device->spoil_at = device->replies + reply;
            return true;
        }
    }
    return false;
}

static bool apply(UsbDevice *device, UsbAccess *access, json_t *request)
{
    int denied = access->denied, busy = access->busy, unplugged = access->unplugged, reply = 1;
    const char *spoil = NULL;
    if (json_unpack(request, "{s?b s?b s?b s?s s?i !}", "denied", &denied, "busy", &busy,
                    "unplugged", &unplugged, "spoil", &spoil, "reply", &reply))
        return false;
    if (spoil && !plan_spoil(device, spoil, reply))
        return false;
    *access = (UsbAccess){.denied = denied, .busy = busy, .unplugged = unplugged};
    return true;
}

static json_t *in_base64(const UsbModel *model, void (*describe)(const UsbModel *, GByteArray *))
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    describe(model, bytes);
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    return json_string(text);
}

static json_t *describe_device(const UsbDevice *device)
{
    const UsbModel *model = &device->model;
    json_t *link =
        json_pack("{si si sf sf si}", "packet_size", model->packet_size, "packet_count",
                  model->packet_count, "round_trip", time_in_seconds(device->round_trip), "frame",
                  time_in_seconds(device->frame), "max_clock", model->max_clock_hertz);
    json_t *reports = usb_is_hid(model) ? in_base64(model, usb_describe_reports) : json_null();
    return json_pack("{si si ss ss ss sb so so so so sI sb}", "vendor_id", model->vendor_id,
                     "product_id", model->product_id, "manufacturer", model->manufacturer,
                     "product", model->product, "serial", model->serial, "high_speed",
                     model->high_speed, "device", in_base64(model, usb_describe_device),
                     "configuration", in_base64(model, usb_describe_configuration), "reports",
                     reports, "link", link, "replies", (json_int_t)device->replies, "pins_driven",
                     device->pins_driven);
}

char *usb_administer(UsbDevice *device, UsbAccess *access, const uint8_t *request, size_t size)
{
    json_auto_t *changes = json_loadb((const char *)request, size, 0, NULL);
    if (!apply(device, access, changes))
        return NULL;
    json_auto_t *description = describe_device(device);
    return json_dumps(description, 0);
}
