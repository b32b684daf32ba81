/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/ftdi/layout.h"

#include "base/number.h"

static void add_signal(Layout *layout, const char *name, Signal signal)
{
    g_hash_table_insert(layout->signals, g_strdup(name), g_memdup2(&signal, sizeof signal));
}

void layout_init(Layout *layout)
{
    layout->signals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    add_signal(layout, "TCK", (Signal){.data.mask = PIN_TCK});
    add_signal(layout, "TDI", (Signal){.data.mask = PIN_TDI});
    add_signal(layout, "TDO", (Signal){.data.mask = PIN_TDO});
    add_signal(layout, "TMS", (Signal){.data.mask = PIN_TMS});
}

void layout_clear(Layout *layout)
{
    g_hash_table_unref(layout->signals);
}

const Signal *layout_find(const Layout *layout, const char *name)
{
    return g_hash_table_lookup(layout->signals, name);
}

static bool parse_option(const Layout *layout, const char *option, const char *value,
                         Signal *signal, GError **error)
{
    bool inverted = g_str_has_prefix(option, "-n");
    const char *name = option[0] == '-' ? option + 1 + inverted : "";
    if (g_str_equal(name, "alias")) {
        const Signal *original = layout_find(layout, value);
        if (!original)
            return fail(error, ERROR_INVALID, "there is no FTDI signal '%s'", value);
        *signal = *original;
        signal->data.inverted ^= inverted;
        return true;
    }

    PinGroup input; /* nothing here reads a pin */
    PinGroup *group = g_str_equal(name, "data")    ? &signal->data
                      : g_str_equal(name, "oe")    ? &signal->enable
                      : g_str_equal(name, "input") ? &input
                                                   : NULL;
    if (!group)
        return fail(error, ERROR_INVALID,
                    "'%s' is not one of -data -ndata -oe -noe -input -ninput -alias -nalias",
                    option);
    uint64_t mask;
    if (!parse_unsigned(value, "a mask of pins", 0, UINT16_MAX, &mask, error))
        return false;
    *group = (PinGroup){mask, inverted};
    return true;
}

bool layout_define(Layout *layout, const char *const *words, GError **error)
{
    Signal signal = {0};
    for (const char *const *pair = words + 1; pair[0]; pair += 2) {
        if (!pair[1])
            return fail(error, ERROR_INVALID, "%s needs a value", pair[0]);
        if (!parse_option(layout, pair[0], pair[1], &signal, error))
            return false;
    }
    add_signal(layout, words[0], signal);
    return true;
}

bool signal_can_be(const Signal *signal, SignalLevel level)
{
    bool has_data = signal->data.mask, has_enable = signal->enable.mask;
    if (level == SIGNAL_LOW)
        return has_data || has_enable;
    return level == SIGNAL_HIGH ? has_data : has_enable;
}

static void set_group(uint16_t *bits, PinGroup group, bool on)
{
    *bits = on != group.inverted ? *bits | group.mask : *bits & ~group.mask;
}

Pins signal_set(const Signal *signal, SignalLevel level, Pins pins)
{
    bool buffered = signal->enable.mask != signal->data.mask;
    set_group(&pins.levels, signal->data, level == SIGNAL_HIGH);
    set_group(buffered ? &pins.levels : &pins.outputs, signal->enable, level != SIGNAL_FLOATING);
    return pins;
}

Pins layout_turn_swdio(const Layout *layout, bool drive, Pins pins)
{
    const Signal *enable = layout_find(layout, "SWDIO_OE");
    if (!enable) /* TDI reaches SWDIO through a resistor, and the chip overpowers it */
        return pins;
    if (enable->data.mask)
        return signal_set(enable, drive ? SIGNAL_HIGH : SIGNAL_LOW, pins);
    /* TDI is wired straight to SWDIO. */
    set_group(&pins.outputs, (PinGroup){.mask = layout->initial.outputs & PIN_TDI}, drive);
    return pins;
}
