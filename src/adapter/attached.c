/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/attached.h"

static void attached_probe_free(void *data)
{
    AttachedProbe *probe = data;
    g_free(probe->product);
    g_free(probe->serial);
    g_free(probe->location);
    g_free(probe);
}

static const AdapterDriver *driver_for(const UsbDevice *device)
{
    for (const AdapterDriver *const *driver = adapter_drivers; *driver; driver++)
        if ((*driver)->usb_kind && (*driver)->usb_kind->recognizes(device))
            return *driver;
    return NULL;
}

GPtrArray *attached_probes(GError **error)
{
    g_autoptr(GPtrArray) devices = usb_devices(error);
    if (!devices)
        return NULL;

    GPtrArray *probes = g_ptr_array_new_with_free_func(attached_probe_free);
    for (unsigned i = 0; i < devices->len; i++) {
        UsbDevice *device = devices->pdata[i];
        const AdapterDriver *driver = driver_for(device);
        if (!driver)
            continue;
        AttachedProbe probe = {
            .driver = driver->name,
            .id = device->id,
            .product = g_steal_pointer(&device->product),
            .serial = g_steal_pointer(&device->serial),
            .location = g_steal_pointer(&device->location),
            .safe_unasked = !driver->usb_kind->is_general_purpose,
        };
        g_ptr_array_add(probes, g_memdup2(&probe, sizeof probe));
    }
    return probes;
}

Adapter *attached_probe_adapter(const AttachedProbe *probe, GError **error)
{
    Adapter *adapter = adapter_new(probe->driver, error);
    if (!adapter)
        return NULL;
    g_array_append_val(adapter->usb.ids, probe->id);
    if (*probe->serial)
        adapter->usb.serial = g_strdup(probe->serial);
    else
        adapter->usb.location = g_strdup(probe->location);
    return adapter;
}
