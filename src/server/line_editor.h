/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A prompt with editing, history and completion. It does no I/O: keys go in, and what the terminal
 * should get collects in a string. Only CR, LF, backspace and space move the cursor, so any
 * terminal will do.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MAX_LINE_KIB 64

#define CONTROL(letter) ((letter) - '@')

typedef struct LineEditor LineEditor;

/* What `start` may become when its last word is complete: sorted, and freed by the caller. */
typedef GStrv (*Completer)(const char *start, void *context);

typedef enum {
    LINE_UNFINISHED,
    LINE_ENTERED,
    LINE_TOO_LONG, /* past MAX_LINE_KIB; the editor skips the rest of it, and then prompts */
    LINE_END_OF_INPUT,
} LineState;

/* `screen` is borrowed. */
LineEditor *line_editor_new(GString *screen, Completer complete, void *context);
void line_editor_free(LineEditor *editor);

/* Shows the prompt, and starts an empty line. */
void line_editor_prompt(LineEditor *editor);

LineState line_editor_feed(LineEditor *editor, char byte);

/* Until the next prompt. */
const char *line_editor_text(const LineEditor *editor);

/* Shows text above the line that is being typed, or the status line. LF becomes CR LF. */
void line_editor_print(LineEditor *editor, const char *text);

/* Between a line and the next prompt: shows a line that the next one replaces; "" removes it. */
void line_editor_show_status(LineEditor *editor, const char *status);
