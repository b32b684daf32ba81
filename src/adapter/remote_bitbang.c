/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/remote_bitbang.h"

#include "base/number.h"
#include "link/stream.h"

/* So few that their replies fit the socket's buffer, or the server would stop reading. */
#define CYCLES_PER_EXCHANGE 8192
#define REPLY_TIMEOUT (5 * SECOND)

enum {
    JTAG_WRITE = '0', /* + 4 TCK + 2 TMS + TDI */
    JTAG_READ = 'R',
    SWD_WRITE = 'd', /* + 2 SWCLK + SWDIO */
    SWD_READ = 'c',
    SWD_DRIVE = 'O',
    SWD_RELEASE = 'o',
    RESET_LINES = 'r', /* + 2 TRST + SRST */
};

typedef struct {
    Adapter adapter;
    char *host;
    uint16_t port;
    Stream *stream;
    char swdio_direction; /* the last one sent */
} Bitbang;

static void encode_jtag(uint8_t cycle, GString *text)
{
    char pins = JTAG_WRITE + (cycle & CLOCK_TMS ? 2 : 0) + (cycle & CLOCK_OUT ? 1 : 0);
    g_string_append_c(text, pins);
    if (cycle & CLOCK_CAPTURE)
        g_string_append_c(text, JTAG_READ);
    g_string_append_c(text, pins + 4);
}

static void encode_swd(Bitbang *bitbang, uint8_t cycle, GString *text)
{
    char direction = cycle & CLOCK_RELEASE ? SWD_RELEASE : SWD_DRIVE;
    if (direction != bitbang->swdio_direction)
        g_string_append_c(text, direction);
    bitbang->swdio_direction = direction;

    char pins = SWD_WRITE + (cycle & CLOCK_OUT ? 1 : 0);
    g_string_append_c(text, pins);
    if (cycle & CLOCK_CAPTURE)
        g_string_append_c(text, SWD_READ);
    g_string_append_c(text, pins + 2);
}

static bool exchange(Bitbang *bitbang, uint8_t *cycles, size_t count, GError **error)
{
    g_autoptr(GString) text = g_string_sized_new(4 * count);
    size_t captures = 0;
    for (size_t i = 0; i < count; i++) {
        if (bitbang->adapter.transport == TRANSPORT_JTAG)
            encode_jtag(cycles[i], text);
        else
            encode_swd(bitbang, cycles[i], text);
        captures += (cycles[i] & CLOCK_CAPTURE) != 0;
    }

    char replies[CYCLES_PER_EXCHANGE] = {0};
    if (!stream_write(bitbang->stream, text->str, text->len, error) ||
        !stream_read(bitbang->stream, replies, captures, REPLY_TIMEOUT, error))
        return false;

    const char *reply = replies;
    for (size_t i = 0; i < count; i++) {
        if (!(cycles[i] & CLOCK_CAPTURE))
            continue;
        if (*reply != '0' && *reply != '1')
            return fail(error, ERROR_LINK,
                        "the remote_bitbang server sent 0x%02x for a pin's level", (uint8_t)*reply);
        cycles[i] |= *reply++ == '1' ? CLOCK_IN : 0;
    }
    return true;
}

/* The server's speed, not the round trip, limits this link, so all work waits for collect. */
static void submit(G_GNUC_UNUSED Adapter *adapter, G_GNUC_UNUSED Clocks *clocks)
{
}

static bool collect(Adapter *adapter, Clocks *clocks, GError **error)
{
    GByteArray *cycles = clocks->cycles;
    for (size_t done = 0; done < cycles->len; done += CYCLES_PER_EXCHANGE) {
        size_t count = MIN(cycles->len - done, CYCLES_PER_EXCHANGE);
        if (!exchange((Bitbang *)adapter, cycles->data + done, count, error))
            return false;
    }
    return true;
}

static bool set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    char lines = RESET_LINES + 2 * trst + srst;
    return stream_write(((Bitbang *)adapter)->stream, &lines, 1, error);
}

static bool open_server(Adapter *adapter, GError **error)
{
    Bitbang *bitbang = (Bitbang *)adapter;
    if (!bitbang->host && !bitbang->port)
        return fail(error, ERROR_INVALID, "say where the server is with 'remote_bitbang port'");
    bitbang->swdio_direction = 0;
    bitbang->stream = stream_connect(bitbang->host ?: "localhost", bitbang->port, error);
    return bitbang->stream != NULL;
}

static void close_server(Adapter *adapter)
{
    g_clear_pointer(&((Bitbang *)adapter)->stream, stream_close);
}

static void finalize(Adapter *adapter)
{
    g_free(((Bitbang *)adapter)->host);
}

static bool set_host(Adapter *adapter, const char *const *words, G_GNUC_UNUSED GError **error)
{
    return adapter_set_text(&((Bitbang *)adapter)->host, words[0]);
}

static bool set_port(Adapter *adapter, const char *const *words, GError **error)
{
    return parse_port(words[0], &((Bitbang *)adapter)->port, error);
}

const AdapterDriver remote_bitbang_driver = {
    .name = "remote_bitbang",
    .transports = (const char *const[]){"jtag", "swd", NULL},
    .settings =
        (const AdapterSetting[]){
            {"host", "HOST", "The server's name, or with port 0 its Unix socket.", 1, 1, set_host},
            {"port", "PORT", "The server's TCP port.", 1, 1, set_port},
            {0},
        },
    .size = sizeof(Bitbang),
    .finalize = finalize,
    .open = open_server,
    .close = close_server,
    .set_reset = set_reset,
    .clocks = &(const ClockLevel){submit, collect},
};
