/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/connection.h"

#define READ_SIZE 16384
#define MAX_READ_AHEAD (64u << 10)

/* Unsent output. A client may well send a long script before it reads the first reply. */
#define BACKLOG_THAT_PAUSES (8u << 20)
#define BACKLOG_THAT_DROPS (16u << 20)

/* Bytes that are taken from the front. */
typedef struct {
    GByteArray *bytes;
    size_t taken;
} Queue;

struct Connection {
    GIOStream *stream;
    GPollableInputStream *from;
    GPollableOutputStream *to;
    const Protocol *protocol;
    void *state;
    void (*gone)(Connection *connection, void *owner);
    void *owner;

    Queue input;         /* stays in place while consume() looks at it */
    GByteArray *arrived; /* comes after `input` */
    Queue output;

    bool consuming;
    bool input_ended, output_broken, closing;
    unsigned reader, writer, worker; /* main loop sources */
};

static void update_sources(Connection *connection);

static size_t queue_size(const Queue *queue)
{
    return queue->bytes->len - queue->taken;
}

static const uint8_t *queue_front(const Queue *queue)
{
    return queue->bytes->data + queue->taken;
}

static void queue_take(Queue *queue, size_t size)
{
    queue->taken += size;
    if (queue->taken >= queue_size(queue)) {
        g_byte_array_remove_range(queue->bytes, 0, queue->taken);
        queue->taken = 0;
    }
}

static void give_up_output(Connection *connection)
{
    connection->output_broken = true;
    queue_take(&connection->output, queue_size(&connection->output));
}

static void send_output(Connection *connection)
{
    Queue *output = &connection->output;
    if (queue_size(output) == 0)
        return;
    g_autoptr(GError) error = NULL;
    gssize sent = g_pollable_output_stream_write_nonblocking(connection->to, queue_front(output),
                                                             queue_size(output), NULL, &error);
    if (sent >= 0)
        queue_take(output, sent);
    else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
        give_up_output(connection);
}

static gboolean on_writable(G_GNUC_UNUSED GObject *stream, void *connection)
{
    send_output(connection);
    update_sources(connection);
    return G_SOURCE_CONTINUE;
}

static gboolean on_readable(G_GNUC_UNUSED GObject *stream, void *context)
{
    Connection *connection = context;
    uint8_t bytes[READ_SIZE];
    g_autoptr(GError) error = NULL;
    gssize size = g_pollable_input_stream_read_nonblocking(connection->from, bytes, sizeof bytes,
                                                           NULL, &error);
    if (size > 0) {
        g_byte_array_append(connection->arrived, bytes, size);
        if (connection->consuming && connection->protocol->preview)
            connection->protocol->preview(connection->state, bytes, size);
    } else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)) {
        connection->input_ended = true;
    }
    update_sources(connection);
    return G_SOURCE_CONTINUE;
}

void connection_check_input(Connection *connection)
{
    if (connection->reader)
        on_readable(NULL, connection);
}

static bool has_input(const Connection *connection)
{
    return !connection->closing && queue_size(&connection->input) + connection->arrived->len > 0;
}

static bool is_finished(const Connection *connection)
{
    return (connection->closing || connection->input_ended) && !has_input(connection) &&
           queue_size(&connection->output) == 0;
}

static void serve_request(Connection *connection)
{
    Queue *input = &connection->input;
    if (queue_size(input) == 0) {
        g_byte_array_append(input->bytes, connection->arrived->data, connection->arrived->len);
        g_byte_array_set_size(connection->arrived, 0);
    }
    connection->consuming = true;
    update_sources(connection);
    queue_take(input, connection->protocol->consume(connection->state, queue_front(input),
                                                    queue_size(input)));
    connection->consuming = false;
}

/* One request a turn, so that clients share the loop. GLib never re-enters a source. */
static gboolean on_turn(void *context)
{
    Connection *connection = context;
    if (has_input(connection))
        serve_request(connection);
    if (is_finished(connection))
        connection_free(connection);
    else
        update_sources(connection);
    return G_SOURCE_CONTINUE;
}

/* Removes the source if it is not wanted. Returns whether it has to be added. */
static bool is_missing(unsigned *source, bool wanted)
{
    if (!wanted)
        g_clear_handle_id(source, g_source_remove);
    return wanted && !*source;
}

static unsigned attach(GSource *source, GPollableSourceFunc callback, Connection *connection)
{
    g_autoptr(GSource) owned = source;
    g_source_set_callback(owned, G_SOURCE_FUNC(callback), connection, NULL);
    return g_source_attach(owned, NULL);
}

static void update_sources(Connection *connection)
{
    size_t backlog = queue_size(&connection->output);
    bool reads = !connection->input_ended && !connection->closing &&
                 connection->arrived->len < MAX_READ_AHEAD;
    bool works = connection->consuming || is_finished(connection) ||
                 (has_input(connection) && backlog < BACKLOG_THAT_PAUSES);

    if (is_missing(&connection->reader, reads))
        connection->reader = attach(g_pollable_input_stream_create_source(connection->from, NULL),
                                    on_readable, connection);
    if (is_missing(&connection->writer, backlog > 0))
        connection->writer = attach(g_pollable_output_stream_create_source(connection->to, NULL),
                                    on_writable, connection);
    if (is_missing(&connection->worker, works))
        connection->worker = g_idle_add_full(G_PRIORITY_DEFAULT, on_turn, connection, NULL);
}

void connection_write(Connection *connection, const void *bytes, size_t size)
{
    if (connection->output_broken)
        return;
    bool congested = queue_size(&connection->output) > 0;
    /* A command that floods its client gives the main loop no chance to send. */
    if (queue_size(&connection->output) >= BACKLOG_THAT_DROPS)
        send_output(connection);
    if (queue_size(&connection->output) >= BACKLOG_THAT_DROPS) {
        give_up_output(connection);
        connection->closing = true;
    } else {
        g_byte_array_append(connection->output.bytes, bytes, size);
    }
    if (!congested)
        send_output(connection);
    update_sources(connection);
}

void connection_close(Connection *connection)
{
    connection->closing = true;
    update_sources(connection);
}

Connection *connection_new(GIOStream *stream, const Protocol *protocol, void *context,
                           void (*gone)(Connection *connection, void *owner), void *owner)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){
        .stream = stream,
        .from = G_POLLABLE_INPUT_STREAM(g_io_stream_get_input_stream(stream)),
        .to = G_POLLABLE_OUTPUT_STREAM(g_io_stream_get_output_stream(stream)),
        .protocol = protocol,
        .gone = gone,
        .owner = owner,
        .input.bytes = g_byte_array_new(),
        .arrived = g_byte_array_new(),
        .output.bytes = g_byte_array_new(),
    };
    connection->state = protocol->open(connection, context);
    connection->closing |= !connection->state;
    update_sources(connection);
    return connection;
}

void connection_free(Connection *connection)
{
    /* close() may run a script that waits, and so the main loop: this turn must stay the last. */
    connection->closing = connection->consuming = true;
    g_clear_handle_id(&connection->reader, g_source_remove);
    if (connection->state)
        connection->protocol->close(connection->state);
    send_output(connection);
    g_clear_handle_id(&connection->writer, g_source_remove);
    g_clear_handle_id(&connection->worker, g_source_remove);

    g_io_stream_close(connection->stream, NULL, NULL);
    g_object_unref(connection->stream);
    connection->gone(connection, connection->owner);
    g_byte_array_unref(connection->input.bytes);
    g_byte_array_unref(connection->arrived);
    g_byte_array_unref(connection->output.bytes);
    g_free(connection);
}
