/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/ftdi/driver.h"

#include "adapter/ftdi/chip.h"
#include "adapter/ftdi/mpsse.h"
#include "base/number.h"

#define LAST_CHANNEL 3
#define REPLY_TIMEOUT SECOND

enum {
    EDGE_RISING,
    EDGE_FALLING
};

typedef struct {
    Adapter adapter;

    Layout layout;
    unsigned channel;
    unsigned sample_edge;
    bool wants_cjtag;

    FtdiChip *chip;
    Pins pins;
    GQueue pending;  /* Mpsse: submitted and not collected */
    GError *failure; /* replies no longer line up with commands */
} Ftdi;

/* Takes the stream. */
static void send_stream(Ftdi *ftdi, Mpsse *mpsse)
{
    mpsse_finish(mpsse);
    if (!ftdi->failure)
        ftdi_chip_write(ftdi->chip, mpsse->commands);
    g_queue_push_tail(&ftdi->pending, mpsse);
}

static bool collect(Adapter *adapter, Clocks *clocks, GError **error)
{
    Ftdi *ftdi = (Ftdi *)adapter;
    g_autoptr(Mpsse) mpsse = g_queue_pop_head(&ftdi->pending);
    if (!ftdi->failure) {
        Nanoseconds wire_time = clocks ? clocks->cycles->len * SECOND / adapter->clock_hz : 0;
        const uint8_t *reply = ftdi_chip_read(ftdi->chip, mpsse->reply_size,
                                              REPLY_TIMEOUT + 2 * wire_time, &ftdi->failure);
        if (reply && mpsse_decode(mpsse, reply, &ftdi->failure))
            return true;
    }
    g_propagate_error(error, g_error_copy(ftdi->failure));
    return false;
}

static void submit(Adapter *adapter, Clocks *clocks)
{
    Ftdi *ftdi = (Ftdi *)adapter;
    Mpsse *mpsse = mpsse_new(clocks);
    if (adapter->transport == TRANSPORT_JTAG)
        mpsse_add_jtag(mpsse, ftdi->sample_edge == EDGE_FALLING);
    else
        mpsse_add_swd(mpsse, &ftdi->pins, layout_turn_swdio(&ftdi->layout, true, ftdi->pins),
                      layout_turn_swdio(&ftdi->layout, false, ftdi->pins));
    send_stream(ftdi, mpsse);
}

/* Takes the stream, which has no cycles. */
static bool run_stream(Ftdi *ftdi, Mpsse *mpsse, GError **error)
{
    send_stream(ftdi, mpsse);
    return collect(&ftdi->adapter, NULL, error);
}

static bool change_pins(Ftdi *ftdi, Pins wanted, GError **error)
{
    Mpsse *mpsse = mpsse_new(NULL);
    mpsse_change_pins(mpsse, &ftdi->pins, wanted);
    return run_stream(ftdi, mpsse, error);
}

static Pins with_signal(const Ftdi *ftdi, const char *name, SignalLevel level, Pins pins)
{
    const Signal *signal = layout_find(&ftdi->layout, name);
    return signal && signal_can_be(signal, level) ? signal_set(signal, level, pins) : pins;
}

static bool check_settings(const Ftdi *ftdi, GError **error)
{
    if (ftdi->adapter.usb.ids->len == 0 || ftdi->layout.initial.outputs == 0)
        return fail(error, ERROR_INVALID,
                    "an FTDI chip is left alone until 'ftdi vid_pid' and 'ftdi layout_init' say "
                    "which it is and how it is wired; use a file from interface/ftdi/");
    if (ftdi->adapter.transport == TRANSPORT_SWD && !layout_find(&ftdi->layout, "SWD_EN"))
        return fail(error, ERROR_INVALID,
                    "this FTDI layout has no signal SWD_EN, so it is wired for JTAG only; for SWD "
                    "through a resistor, add interface/ftdi/swd-resistor.cfg");
    return !ftdi->wants_cjtag || fail(error, ERROR_UNSUPPORTED, "cJTAG is not supported");
}

static bool open_probe(Adapter *adapter, GError **error)
{
    Ftdi *ftdi = (Ftdi *)adapter;
    if (!check_settings(ftdi, error))
        return false;
    ftdi->chip = ftdi_chip_open(&adapter->usb, ftdi->channel, error);
    if (!ftdi->chip)
        return false;

    ftdi->pins = with_signal(ftdi, "LED", SIGNAL_HIGH, ftdi->layout.initial);
    if (adapter->transport == TRANSPORT_SWD)
        ftdi->pins = with_signal(ftdi, "SWD_EN", SIGNAL_HIGH, ftdi->pins);
    Mpsse *mpsse = mpsse_new(NULL);
    mpsse_set_up(mpsse, ftdi_chip_is_high_speed(ftdi->chip), ftdi->pins);
    return run_stream(ftdi, mpsse, error);
}

static void close_probe(Adapter *adapter)
{
    Ftdi *ftdi = (Ftdi *)adapter;
    if (ftdi->chip)
        change_pins(ftdi, with_signal(ftdi, "LED", SIGNAL_LOW, ftdi->pins), NULL);
    g_clear_pointer(&ftdi->chip, ftdi_chip_close);
    g_clear_error(&ftdi->failure);
}

static bool set_speed(Adapter *adapter, unsigned khz, GError **error)
{
    Ftdi *ftdi = (Ftdi *)adapter;
    Mpsse *mpsse = mpsse_new(NULL);
    adapter->clock_hz = mpsse_set_clock(mpsse, ftdi_chip_is_high_speed(ftdi->chip), khz * 1000);
    return run_stream(ftdi, mpsse, error);
}

/* A line is released in the way that was asked for if its wiring allows that, else in the other. */
static bool set_line(const Ftdi *ftdi, const char *name, bool asserted, bool push_pull, Pins *pins,
                     GError **error)
{
    const Signal *signal = layout_find(&ftdi->layout, name);
    if (!signal || !signal_can_be(signal, SIGNAL_LOW))
        return !asserted ||
               fail(error, ERROR_UNSUPPORTED, "this FTDI layout has no signal %s", name);
    bool drives_high =
        push_pull ? signal_can_be(signal, SIGNAL_HIGH) : !signal_can_be(signal, SIGNAL_FLOATING);
    SignalLevel released = drives_high ? SIGNAL_HIGH : SIGNAL_FLOATING;
    *pins = signal_set(signal, asserted ? SIGNAL_LOW : released, *pins);
    return true;
}

static bool set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    Ftdi *ftdi = (Ftdi *)adapter;
    Pins pins = ftdi->pins;
    /* SWD has no TRST, and some layouts use its pin as SWD_EN. */
    if (adapter->transport == TRANSPORT_JTAG &&
        !set_line(ftdi, "nTRST", trst, !adapter->trst_open_drain, &pins, error))
        return false;
    return set_line(ftdi, "nSRST", srst, adapter->srst_push_pull, &pins, error) &&
           change_pins(ftdi, pins, error);
}

static void init(Adapter *adapter)
{
    layout_init(&((Ftdi *)adapter)->layout);
}

static void finalize(Adapter *adapter)
{
    layout_clear(&((Ftdi *)adapter)->layout);
}

static bool set_channel(Adapter *adapter, const char *const *words, GError **error)
{
    uint64_t channel;
    if (!parse_unsigned(words[0], "the channel", 0, LAST_CHANNEL, &channel, error))
        return false;
    ((Ftdi *)adapter)->channel = channel;
    return true;
}

static bool set_initial_pins(Adapter *adapter, const char *const *words, GError **error)
{
    uint64_t levels, outputs;
    if (!parse_unsigned(words[0], "the pins' levels", 0, UINT16_MAX, &levels, error) ||
        !parse_unsigned(words[1], "the pins' directions", 0, UINT16_MAX, &outputs, error))
        return false;
    ((Ftdi *)adapter)->layout.initial = (Pins){levels, outputs};
    return true;
}

static bool define_signal(Adapter *adapter, const char *const *words, GError **error)
{
    LINK_LOCKED(adapter->lock);
    return layout_define(&((Ftdi *)adapter)->layout, words, error);
}

static bool set_signal(Adapter *adapter, const char *const *words, GError **error)
{
    LINK_LOCKED(adapter->lock);
    Ftdi *ftdi = (Ftdi *)adapter;
    const Signal *signal = layout_find(&ftdi->layout, words[0]);
    if (!signal)
        return fail(error, ERROR_INVALID, "there is no FTDI signal '%s'", words[0]);
    unsigned level;
    if (!parse_choice(words[1], "the level", (const char *const[]){"0", "1", "z", NULL}, &level,
                      error))
        return false;
    if (!signal_can_be(signal, level))
        return fail(error, ERROR_UNSUPPORTED, "the layout gives no way to set %s to %s", words[0],
                    words[1]);
    return adapter_open(adapter, error) &&
           change_pins(ftdi, signal_set(signal, level, ftdi->pins), error);
}

static bool set_sample_edge(Adapter *adapter, const char *const *words, GError **error)
{
    LINK_LOCKED(adapter->lock);
    return parse_choice(words[0], "the edge", (const char *const[]){"rising", "falling", NULL},
                        &((Ftdi *)adapter)->sample_edge, error);
}

static bool set_cjtag(Adapter *adapter, const char *const *words, GError **error)
{
    return parse_switch(words[0], "the mode", &((Ftdi *)adapter)->wants_cjtag, error);
}

static const AdapterSetting settings[] = {
    {"channel", "0-3", "The channel of the chip; 0, the default, is A.", 1, 1, set_channel},
    {"device_desc", "NAME", "Uses a chip with this product name.", 1, 1, adapter_set_usb_product},
    {"layout_init", "LEVELS DIRECTIONS", "How the pins start; 1 is high, or an output.", 2, 2,
     set_initial_pins},
    {"layout_signal", "NAME [-data|-ndata MASK] [-oe|-noe MASK] [-alias|-nalias NAME]",
     "Names the pins of a signal and of its buffer's enable.", 1, UINT_MAX, define_signal},
    {"oscan1_mode", "on|off", "cJTAG, which is not supported: 'init' fails if it is on.", 1, 1,
     set_cjtag},
    {"set_signal", "NAME 0|1|z", "Drives a signal, or lets it float.", 2, 2, set_signal},
    {"tdo_sample_edge", "rising|falling", "When TDO is read; falling suits a fast clock.", 1, 1,
     set_sample_edge},
    ADAPTER_SETTING_USB_IDS("vid_pid"),
    {0},
};

const AdapterDriver ftdi_driver = {
    .name = "ftdi",
    .transports = (const char *const[]){"jtag", "swd", NULL},
    .settings = settings,
    .usb_kind = &ftdi_kind,
    .size = sizeof(Ftdi),
    .init = init,
    .finalize = finalize,
    .open = open_probe,
    .close = close_probe,
    .set_speed = set_speed,
    .set_reset = set_reset,
    .clocks = &(const ClockLevel){submit, collect},
};
