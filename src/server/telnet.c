/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/telnet.h"

#include "base/text.h"
#include "command/help.h"
#include "server/http_guard.h"
#include "server/line_editor.h"

#include <libtelnet.h>

/* Clients written for OpenOCD wait for these very words. */
#define GREETING "Open On-Chip Debugger\n"

/* One key can redraw a whole line, so this bounds the time and the output of a turn. */
#define MAX_KEYS_A_TURN 128

typedef struct {
    Session *session;
    Connection *connection;
    Client client;
    telnet_t *telnet;
    LineEditor *editor;

    GString *keys;   /* decoded, and not yet given to the editor */
    GString *screen; /* not yet encoded */
    bool finished;
    unsigned spent_interrupts; /* Ctrl-Cs that have ended a command, and are yet to be decoded */
} Prompt;

static void finish(Prompt *prompt)
{
    prompt->finished = true;
    connection_close(prompt->connection);
}

static void on_telnet_event(G_GNUC_UNUSED telnet_t *telnet, telnet_event_t *event, void *context)
{
    Prompt *prompt = context;
    if (event->type == TELNET_EV_SEND)
        connection_write(prompt->connection, event->data.buffer, event->data.size);
    else if (event->type == TELNET_EV_DATA)
        g_string_append_len(prompt->keys, event->data.buffer, event->data.size);
    else if (event->type == TELNET_EV_IAC && event->iac.cmd == TELNET_IP)
        g_string_append_c(prompt->keys, CONTROL('C'));
    else if (event->type == TELNET_EV_ERROR || event->type == TELNET_EV_COMPRESS)
        finish(prompt); /* libtelnet obeys a start of compression that was never agreed on */
}

static void flush_screen(Prompt *prompt)
{
    telnet_send(prompt->telnet, prompt->screen->str, prompt->screen->len);
    g_string_truncate(prompt->screen, 0);
}

static void write_log(Client *client, const char *text)
{
    Prompt *prompt = client->context;
    line_editor_print(prompt->editor, text);
    flush_screen(prompt);
}

static void show_progress(Client *client, const char *line)
{
    Prompt *prompt = client->context;
    line_editor_show_status(prompt->editor, line);
    flush_screen(prompt);
}

static void check_input(Client *client)
{
    const Prompt *prompt = client->context;
    connection_check_input(prompt->connection);
}

static GStrv complete(const char *start, void *session)
{
    GStrv candidates = help_complete(session, start);
    for (char **candidate = candidates; *candidate; candidate++) {
        g_autofree char *raw = *candidate;
        *candidate = text_for_terminal(raw);
    }
    return candidates;
}

static void evaluate(Prompt *prompt)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *reply = session_evaluate(prompt->session, &prompt->client,
                                              line_editor_text(prompt->editor), &error);
    if (!reply)
        reply = session_describe_error(error);
    g_autofree char *safe = text_for_terminal(reply);
    line_editor_print(prompt->editor, safe);
}

static void serve_line(Prompt *prompt, LineState state)
{
    flush_screen(prompt);
    if (state == LINE_END_OF_INPUT ||
        http_guard_refuses(prompt->connection, line_editor_text(prompt->editor))) {
        finish(prompt);
        return;
    }
    if (state == LINE_TOO_LONG) {
        line_editor_print(prompt->editor,
                          "Error: the line is longer than " G_STRINGIFY(MAX_LINE_KIB) " KiB\n");
        return;
    }
    evaluate(prompt);
    if (prompt->client.leaving)
        finish(prompt);
    else
        line_editor_prompt(prompt->editor);
}

static void press(Prompt *prompt, char key)
{
    if (key == CONTROL('C') && prompt->spent_interrupts > 0) {
        prompt->spent_interrupts--;
        return;
    }
    LineState state = line_editor_feed(prompt->editor, key);
    if (state != LINE_UNFINISHED)
        serve_line(prompt, state);
}

static size_t consume(void *state, const uint8_t *bytes, size_t size)
{
    Prompt *prompt = state;
    size_t length = 1;
    while (length < MIN(size, MAX_KEYS_A_TURN) && bytes[length - 1] != '\n')
        length++;

    telnet_recv(prompt->telnet, (const char *)bytes, length);
    for (size_t i = 0; i < prompt->keys->len; i++) {
        if (!prompt->finished && !session_ending(prompt->session))
            press(prompt, prompt->keys->str[i]);
    }
    g_string_truncate(prompt->keys, 0);
    flush_screen(prompt);
    return length;
}

static void preview(void *state, const uint8_t *bytes, size_t size)
{
    static const uint8_t interrupt_process[] = {TELNET_IAC, TELNET_IP};
    Prompt *prompt = state;
    if (memchr(bytes, CONTROL('C'), size) ||
        memmem(bytes, size, interrupt_process, sizeof interrupt_process)) {
        prompt->client.interrupted = true;
        prompt->spent_interrupts++;
    }
}

/* Asks for single keys, and offers to echo them. */
static void negotiate(Prompt *prompt)
{
    /* libtelnet would leave this out, as it is the default. OpenOCD's clients count the bytes. */
    static const uint8_t dont_echo[] = {TELNET_IAC, TELNET_DONT, TELNET_TELOPT_ECHO};
    telnet_negotiate(prompt->telnet, TELNET_WILL, TELNET_TELOPT_SGA);
    telnet_negotiate(prompt->telnet, TELNET_WILL, TELNET_TELOPT_ECHO);
    telnet_negotiate(prompt->telnet, TELNET_DO, TELNET_TELOPT_SGA);
    connection_write(prompt->connection, dont_echo, sizeof dont_echo);
}

static void *open_prompt(Connection *connection, void *session)
{
    static const telnet_telopt_t options[] = {
        {TELNET_TELOPT_ECHO, TELNET_WILL, TELNET_DONT},
        {TELNET_TELOPT_SGA, TELNET_WILL, TELNET_DO},
        {-1, 0, 0},
    };
    Prompt *prompt = g_new(Prompt, 1);
    *prompt = (Prompt){
        .session = session,
        .connection = connection,
        .client = {.write = write_log,
                   .progress = show_progress,
                   .check_input = check_input,
                   .context = prompt},
        .telnet = telnet_init(options, on_telnet_event, 0, prompt),
        .keys = g_string_new(NULL),
        .screen = g_string_new(NULL),
    };
    prompt->editor = line_editor_new(prompt->screen, complete, session);
    session_follow_log(session, &prompt->client);

    negotiate(prompt);
    line_editor_print(prompt->editor, GREETING);
    line_editor_prompt(prompt->editor);
    flush_screen(prompt);
    return prompt;
}

static void close_prompt(void *state)
{
    Prompt *prompt = state;
    session_unfollow_log(prompt->session, &prompt->client);
    line_editor_free(prompt->editor);
    telnet_free(prompt->telnet);
    g_string_free(prompt->keys, true);
    g_string_free(prompt->screen, true);
    g_free(prompt);
}

const Protocol telnet_protocol = {
    .name = "telnet",
    .open = open_prompt,
    .consume = consume,
    .preview = preview,
    .close = close_prompt,
};
