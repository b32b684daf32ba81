/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/screen.h"

#include <glib-unix.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The alternate screen, without a cursor, and without wrapping while a resize is under way. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define START_LINE "\033[%u;1H\033[K"

static const ScreenSize assumed_size = {80, 24};

struct Screen {
    const ScreenEvents *events;
    void *context;
    unsigned resize_source, key_source;
    bool has_keyboard;
    struct termios keyboard_before;
};

bool screen_available(void)
{
    return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static gboolean on_resize(void *data)
{
    const Screen *screen = data;
    screen->events->resized(screen->context);
    return G_SOURCE_CONTINUE;
}

static gboolean on_input(int descriptor, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Screen *screen = data;
    char key;
    if (read(descriptor, &key, 1) != 1) {
        screen->key_source = 0;
        return G_SOURCE_REMOVE;
    }
    screen->events->key_pressed(key, screen->context);
    return G_SOURCE_CONTINUE;
}

static void take_keyboard(Screen *screen)
{
    screen->has_keyboard = tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                           tcgetattr(STDIN_FILENO, &screen->keyboard_before) == 0;
    if (!screen->has_keyboard)
        return;
    struct termios mode = screen->keyboard_before;
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    /* Ctrl-Z or Ctrl-\ could strike while the core is halted for a sample. */
    mode.c_cc[VSUSP] = mode.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    screen->key_source = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, screen);
}

Screen *screen_new(const ScreenEvents *events, void *context)
{
    Screen *screen = g_new0(Screen, 1);
    screen->events = events;
    screen->context = context;
    screen->resize_source = g_unix_signal_add(SIGWINCH, on_resize, screen);
    take_keyboard(screen);
    fputs(ENTER, stdout);
    return screen;
}

void screen_free(Screen *screen)
{
    fputs(LEAVE, stdout);
    fflush(stdout);
    if (screen->has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &screen->keyboard_before);
    g_clear_handle_id(&screen->key_source, g_source_remove);
    g_source_remove(screen->resize_source);
    g_free(screen);
}

ScreenSize screen_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return assumed_size;
    return (ScreenSize){size.ws_col, size.ws_row};
}

void screen_draw(const char *lines, const char *footer)
{
    unsigned last = screen_size().lines;
    for (unsigned line = 1; line <= last; line++) {
        const char *text = line == last ? footer : lines;
        int length = strcspn(text, "\n");
        printf(START_LINE "%.*s", line, length, text);
        lines = text + length + (text[length] == '\n');
    }
    fflush(stdout);
}
