/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the 16 pins of an FTDI channel are wired to, as `ftdi layout_signal` describes it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    PIN_TCK = 1 << 0,
    PIN_TDI = 1 << 1,
    PIN_TDO = 1 << 2,
    PIN_TMS = 1 << 3,
};

typedef struct {
    uint16_t levels, outputs;
} Pins;

typedef struct {
    uint16_t mask;
    bool inverted;
} PinGroup;

/* If `enable` is the same pins as `data` there is no buffer, and their direction does its job. */
typedef struct {
    PinGroup data, enable;
} Signal;

typedef enum {
    SIGNAL_LOW,
    SIGNAL_HIGH,
    SIGNAL_FLOATING,
} SignalLevel;

typedef struct {
    Pins initial;
    GHashTable *signals; /* name to Signal */
} Layout;

/* It starts with the signals TCK, TDI, TDO and TMS. */
void layout_init(Layout *layout);
void layout_clear(Layout *layout);

/* `words` are a name and pairs such as `-data 0x10`, and end with NULL. */
bool layout_define(Layout *layout, const char *const *words, GError **error);

/* NULL if there is none. */
const Signal *layout_find(const Layout *layout, const char *name);

bool signal_can_be(const Signal *signal, SignalLevel level);
Pins signal_set(const Signal *signal, SignalLevel level, Pins pins);

/* `pins`, changed so that the probe drives SWDIO or lets go of it. */
Pins layout_turn_swdio(const Layout *layout, bool drive, Pins pins);
