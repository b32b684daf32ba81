/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client that sends the fuzzer's input, and an interpreter that only echoes it. */
#include "stand_ins.h"

#include "link/gdb_packet.h"

static bool is_closed;

void client_send(const Protocol *protocol, void *context, const uint8_t *bytes, size_t size)
{
    is_closed = false;
    void *state = protocol->open(NULL, context);
    for (size_t taken = 0; taken < size && !is_closed;) {
        size_t step = protocol->consume(state, bytes + taken, size - taken);
        g_assert(step > 0 && step <= size - taken);
        taken += step;
    }
    protocol->close(state);
}

GString *gdb_frame_lines(const uint8_t *bytes, size_t size, const char *before)
{
    GString *stream = g_string_new(NULL);
    g_autoptr(GString) frame = g_string_new(NULL);
    for (const char *line = (const char *)bytes, *end = line + size; line < end;) {
        const char *line_end = memchr(line, '\n', end - line) ?: end;
        if (*line == '~') {
            g_string_append_len(stream, line + 1, line_end - line - 1);
        } else {
            gdb_encode(frame, line, line_end - line);
            g_string_append_len(g_string_append(stream, before), frame->str, frame->len);
        }
        line = line_end + 1;
    }
    return stream;
}

/* The copy lets the sanitizer check that every byte is there. */
STAND_IN(connection_write, void, G_GNUC_UNUSED Connection *connection, const void *bytes,
         size_t size)
{
    g_free(g_memdup2(bytes, size));
}

STAND_IN(connection_check_input, void, G_GNUC_UNUSED Connection *connection)
{
}

STAND_IN(connection_close, void, G_GNUC_UNUSED Connection *connection)
{
    is_closed = true;
}

STAND_IN(session_evaluate, char *, G_GNUC_UNUSED Session *session, G_GNUC_UNUSED Client *client,
         const char *script, GError **error)
{
    if (*script != '!')
        return g_strdup(script);
    error_set(error, ERROR_INVALID, "%s", script);
    return NULL;
}
