/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The whole terminal on standard output, for as long as a live view runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Called from the main loop. */
typedef struct {
    void (*resized)(void *context);
    void (*key_pressed)(char key, void *context);
} ScreenEvents;

typedef struct {
    unsigned columns, lines;
} ScreenSize;

typedef struct Screen Screen;

/* Whether standard output is a terminal that can be redrawn. */
bool screen_available(void);

/* `events` is borrowed. */
Screen *screen_new(const ScreenEvents *events, void *context);

/* Puts the terminal back as it was. */
void screen_free(Screen *screen);

ScreenSize screen_size(void);

/* Shows as many of the lines as there is room for, and `footer` on the last. All must fit across.
 */
void screen_draw(const char *lines, const char *footer);
