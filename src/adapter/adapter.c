/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/adapter.h"

#include "adapter/cmsis_dap/driver.h"
#include "adapter/ftdi/driver.h"
#include "adapter/gdb_remote.h"
#include "adapter/jlink/driver.h"
#include "adapter/remote_bitbang.h"
#include "adapter/stlink/driver.h"
#include "base/number.h"

/* Slow enough for a chip on its reset clock, and for long wires. */
#define DEFAULT_SPEED_KHZ 1000

/* Below any supply that a probe can drive. */
#define UNPOWERED_MILLIVOLTS 1000

const AdapterDriver *const adapter_drivers[] = {
    &cmsis_dap_driver,
#ifdef HAVE_LIBFTDI
    &ftdi_driver,
#endif
#ifdef HAVE_LIBUSB
    &jlink_driver,
#endif
#ifdef HAVE_LIBUSB
    &stlink_driver,
    &hla_driver,
#endif
    &gdb_remote_driver,
    &remote_bitbang_driver,
    NULL,
};

static const AdapterDriver *find_driver(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const AdapterDriver *const *driver = adapter_drivers; *driver; driver++) {
        if (g_str_equal((*driver)->name, name))
            return *driver;
        g_string_append_printf(known, " %s", (*driver)->name);
    }
    error_set(error, ERROR_UNSUPPORTED, "there is no adapter driver '%s'; this build has:%s", name,
              known->str);
    return NULL;
}

Adapter *adapter_new(const char *driver_name, GError **error)
{
    const AdapterDriver *driver = find_driver(driver_name, error);
    if (!driver)
        return NULL;
    Adapter *adapter = g_malloc0(driver->size);
    adapter->driver = driver;
    adapter->lock = link_lock_new();
    adapter->transport = strstr(driver->transports[0], "jtag") ? TRANSPORT_JTAG : TRANSPORT_SWD;
    adapter->speed_khz = DEFAULT_SPEED_KHZ;
    adapter->usb.ids = g_array_new(FALSE, FALSE, sizeof(UsbId));
    if (driver->init)
        driver->init(adapter);
    return adapter;
}

void adapter_free(Adapter *adapter)
{
    if (!adapter)
        return;
    adapter_close(adapter);
    if (adapter->driver->finalize)
        adapter->driver->finalize(adapter);
    g_array_unref(adapter->usb.ids);
    g_free(adapter->usb.serial);
    g_free(adapter->usb.product);
    g_free(adapter->usb.location);
    link_lock_free(adapter->lock);
    g_free(adapter);
}

static bool apply_speed(Adapter *adapter, unsigned khz, GError **error)
{
    if (adapter->driver->set_speed)
        return adapter->driver->set_speed(adapter, khz, error);
    adapter->clock_hz = khz * 1000;
    return true;
}

bool adapter_open(Adapter *adapter, GError **error)
{
    LINK_LOCKED(adapter->lock);
    if (adapter->is_open)
        return true;
    const AdapterDriver *driver = adapter->driver;
    adapter->addressed_port = NULL;
    adapter->traits = (LinkTraits){0};
    adapter->is_open = driver->open(adapter, error) &&
                       apply_speed(adapter, adapter->speed_khz, error) &&
                       driver->set_reset(adapter, adapter->srst, adapter->trst, error);
    if (adapter->is_open)
        adapter->openings++;
    else
        driver->close(adapter);
    return adapter->is_open;
}

void adapter_close(Adapter *adapter)
{
    LINK_LOCKED(adapter->lock);
    if (adapter->is_open)
        adapter->driver->close(adapter);
    adapter->is_open = false;
}

bool adapter_set_speed(Adapter *adapter, unsigned khz, GError **error)
{
    LINK_LOCKED(adapter->lock);
    if (khz == 0 || khz > UINT32_MAX / 1000)
        return fail(error, ERROR_UNSUPPORTED, "no probe can make a clock of %u kHz", khz);
    if (adapter->is_open && !apply_speed(adapter, khz, error))
        return false;
    adapter->speed_khz = khz;
    return true;
}

bool adapter_set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    LINK_LOCKED(adapter->lock);
    if (adapter->is_open && !adapter->driver->set_reset(adapter, srst, trst, error))
        return false;
    adapter->srst = srst;
    adapter->trst = trst;
    return true;
}

bool adapter_run_clocks(Adapter *adapter, Clocks *clocks, GError **error)
{
    LINK_LOCKED(adapter->lock);
    const ClockLevel *level = adapter->driver->clocks;
    if (!level)
        return fail(error, ERROR_UNSUPPORTED, "%s probes give no access to the wire",
                    adapter->driver->name);
    if (!adapter_open(adapter, error))
        return false;
    level->submit(adapter, clocks);
    if (level->collect(adapter, clocks, error))
        return true;
    adapter_close(adapter);
    return false;
}

bool adapter_swo_check(const Adapter *adapter, GError **error)
{
    if (!adapter->driver->swo)
        return fail(error, ERROR_UNSUPPORTED, "it takes a CMSIS-DAP or an ST-Link probe, not %s",
                    adapter->driver->name);
    return adapter->driver->swo->check(adapter, error);
}

bool adapter_swo_open(Adapter *adapter, SwoLimits *limits, GError **error)
{
    return adapter->driver->swo->open(adapter, limits, error);
}

bool adapter_swo_set_baud(Adapter *adapter, unsigned wanted, unsigned *actual, GError **error)
{
    return adapter->driver->swo->set_baud(adapter, wanted, actual, error);
}

bool adapter_swo_start(Adapter *adapter, GError **error)
{
    return adapter->driver->swo->start(adapter, error);
}

bool adapter_swo_read(Adapter *adapter, GByteArray *bytes, bool *overrun, GError **error)
{
    return adapter->driver->swo->read(adapter, bytes, overrun, error);
}

bool adapter_swo_close(Adapter *adapter, GError **error)
{
    return adapter->driver->swo->close(adapter, error);
}

char *adapter_explain_silence(Adapter *adapter)
{
    LINK_LOCKED(adapter->lock);
    char *known = adapter->is_open && adapter->driver->explain_silence
                      ? adapter->driver->explain_silence(adapter)
                      : NULL;
    return known
               ?: g_strdup(
                      "check the wiring and the board's power, and that the target file is for "
                      "this chip; then try a lower 'adapter speed' or connecting under reset");
}

char *adapter_explain_voltage(unsigned millivolts)
{
    if (millivolts >= UNPOWERED_MILLIVOLTS)
        return NULL;
    return g_strdup_printf("the target has no power (%.2f V); switch the board on, and check the "
                           "wire to the probe's VTref pin",
                           millivolts / 1000.0);
}

size_t adapter_cycles_in(const Adapter *adapter, Nanoseconds duration)
{
    return (size_t)(to_seconds(duration) * adapter->clock_hz);
}

bool adapter_set_text(char **setting, const char *text)
{
    g_free(*setting);
    *setting = g_strdup(text);
    return true;
}

bool adapter_set_usb_ids(Adapter *adapter, const char *const *words, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(UsbId));
    for (; words[0]; words += 2) {
        uint64_t vendor, product;
        if (!words[1])
            return fail(error, ERROR_INVALID, "vendor ID %s has no product ID after it", words[0]);
        if (!parse_unsigned(words[0], "a vendor ID", 0, UINT16_MAX, &vendor, error) ||
            !parse_unsigned(words[1], "a product ID", 0, UINT16_MAX, &product, error))
            return false;
        g_array_append_vals(ids, &(UsbId){vendor, product}, 1);
    }
    g_array_unref(adapter->usb.ids);
    adapter->usb.ids = g_steal_pointer(&ids);
    return true;
}

static bool set_serial(Adapter *adapter, const char *const *words, G_GNUC_UNUSED GError **error)
{
    g_autofree char *serial = usb_spell_serial(words[0], strlen(words[0]));
    return adapter_set_text(&adapter->usb.serial, serial);
}

bool adapter_set_usb_product(Adapter *adapter, const char *const *words,
                             G_GNUC_UNUSED GError **error)
{
    return adapter_set_text(&adapter->usb.product, words[0]);
}

static bool set_location(Adapter *adapter, const char *const *words, GError **error)
{
    if (!g_regex_match_simple("^\\d+-\\d+(\\.\\d+)*$", words[0], 0, 0))
        return fail(error, ERROR_INVALID, "a USB location looks like 1-2.3, not '%s'", words[0]);
    return adapter_set_text(&adapter->usb.location, words[0]);
}

const AdapterSetting adapter_settings[] = {
    {"serial", "SERIAL", "Uses the probe with this serial number.", 1, 1, set_serial},
    {"usb location", "BUS-PORT[.PORT]...", "Uses the probe in this socket.", 1, 1, set_location},
    {"usb product_name", "NAME", "Uses a probe with this product name.", 1, 1,
     adapter_set_usb_product},
    ADAPTER_SETTING_USB_IDS("usb vid_pid"),
    {0},
};
