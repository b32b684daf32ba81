/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SEGGER's J-Link, as libjaylink speaks to it: a stream of commands that shift raw bits. */
#include "base/bytes.h"
#include "sim/usb/replies.h"

#include <linux/usb/ch9.h>

enum {
    SELECT_JTAG = 0,
    SELECT_SWD = 1,
    ASK_SELECTED = 0xfe,
    ASK_AVAILABLE = 0xff
};
enum {
    SHIFT_DONE = 0,
    SHIFT_NO_MEMORY = 6,
    SHIFT_HEADER_SIZE = 4,
    SHIFT_OVERHEAD = 16
};
enum {
    REGISTER = 0x64,
    UNREGISTER = 0x65,
    REGISTER_REPLY_SIZE = 0x4c
};
enum {
    MAX_CONNECTIONS = 4,
    CONNECTION_SIZE = 16,
    CLIENT_ID_SIZE = 10
};
enum {
    VERSION_SIZE = 112,
    EXTENDED_CAPABILITIES_SIZE = 32
};
enum {
    MIN_DIVIDER = 8,
    DEFAULT_HERTZ = 1000000,
    ADAPTIVE_CLOCK = 0xffff
};

/* Hardware version, speeds, free memory, interface choice, registration, extended capabilities. */
#define CAPABILITIES (1U << 0 | 1U << 1 | 1U << 9 | 1U << 11 | 1U << 17 | 1U << 27 | 1U << 31)

typedef struct {
    const char *firmware;
    uint32_t hardware_version; /* decimal: major, minor, revision, two digits each */
    uint32_t interfaces;
} JlinkVariant;

typedef struct {
    UsbDevice *device;
    const JlinkVariant *variant;
    Wire *wire;
    UsbReplies *replies;
    GByteArray *input;
    unsigned selected;
    struct {
        bool used;
        uint8_t client[CLIENT_ID_SIZE];
    } connections[MAX_CONNECTIONS]; /* a handle is the index plus 1 */
} Jlink;

typedef struct {
    uint8_t opcode;
    uint8_t size; /* with the opcode, without the bits of a shift */
    void (*run)(Jlink *jlink, const uint8_t *command, GByteArray *reply);
} Command;

enum {
    GET_VERSION = 0x01,
    SET_SPEED = 0x05,
    GET_STATE = 0x07,
    SET_CONNECTION = 0x09,
    GET_SPEEDS = 0xc0,
    SELECT_INTERFACE = 0xc7,
    SHIFT = 0xce,
    SHIFT_WITH_STATUS = 0xcf,
    GET_FREE_MEMORY = 0xd4,
    RESET_LOW = 0xdc,
    RESET_HIGH = 0xdd,
    TRST_LOW = 0xde,
    TRST_HIGH = 0xdf,
    GET_CAPABILITIES = 0xe8,
    GET_EXTENDED_CAPABILITIES = 0xed,
    GET_HARDWARE_VERSION = 0xf0,
};

#define BREACH(jlink, ...) breach((jlink)->device->bench->breaches, "J-Link: " __VA_ARGS__)

static void pad_with_zeros(GByteArray *reply, size_t size)
{
    while (reply->len < size)
        append_le(reply, 1, 0);
}

static uint32_t base_hertz(const Jlink *jlink)
{
    return jlink->device->model.max_clock_hertz * MIN_DIVIDER;
}

/* The length and the text are separate transfers. */
static void get_version(Jlink *jlink, G_GNUC_UNUSED const uint8_t *command, GByteArray *reply)
{
    append_le(reply, 2, VERSION_SIZE);
    usb_replies_send(jlink->replies, reply);
    host_link_begin(jlink->replies->link);
    g_byte_array_set_size(reply, 0);
    const char *text = jlink->variant->firmware;
    g_byte_array_append(reply, (const uint8_t *)text, strlen(text));
    pad_with_zeros(reply, VERSION_SIZE);
}

static void get_figure(Jlink *jlink, const uint8_t *command, GByteArray *reply)
{
    switch (command[0]) {
    case GET_HARDWARE_VERSION:
        append_le(reply, 4, jlink->variant->hardware_version);
        break;
    case GET_FREE_MEMORY:
        append_le(reply, 4, 2 * jlink->device->model.packet_size + SHIFT_OVERHEAD);
        break;
    case GET_SPEEDS:
        append_le(reply, 4, base_hertz(jlink));
        append_le(reply, 2, MIN_DIVIDER);
        break;
    default:
        append_le(reply, 4, CAPABILITIES);
        if (command[0] == GET_EXTENDED_CAPABILITIES)
            pad_with_zeros(reply, EXTENDED_CAPABILITIES_SIZE);
    }
}

static void get_state(Jlink *jlink, G_GNUC_UNUSED const uint8_t *command, GByteArray *reply)
{
    Wire *wire = jlink->wire;
    append_le(reply, 2, wire_target_millivolts(wire));
    /* TCK, TDI, TDO, TMS, RESET, TRST */
    uint8_t pins[] = {0, 0, wire_tdo(wire), wire_swdio(wire), !wire_srst(wire), !wire_trst(wire)};
    g_byte_array_append(reply, pins, sizeof pins);
}

static void set_speed(Jlink *jlink, const uint8_t *command, G_GNUC_UNUSED GByteArray *reply)
{
    uint32_t kilohertz = load_le(command + 1, 2), hertz = kilohertz * 1000;
    if (kilohertz == 0 || kilohertz == ADAPTIVE_CLOCK ||
        hertz > jlink->device->model.max_clock_hertz) {
        BREACH(jlink, "this probe cannot clock at %u kHz", kilohertz);
        return;
    }
    uint32_t divider = (base_hertz(jlink) + hertz - 1) / hertz;
    wire_set_clock(jlink->wire, base_hertz(jlink) / divider);
}

static void set_line(Jlink *jlink, const uint8_t *command, G_GNUC_UNUSED GByteArray *reply)
{
    if (command[0] == RESET_LOW || command[0] == RESET_HIGH)
        wire_set_srst(jlink->wire, command[0] == RESET_LOW);
    else
        wire_set_trst(jlink->wire, command[0] == TRST_LOW);
}

static void select_interface(Jlink *jlink, const uint8_t *command, GByteArray *reply)
{
    uint32_t available = jlink->variant->interfaces;
    unsigned choice = command[1];
    append_le(reply, 4, choice == ASK_AVAILABLE ? available : jlink->selected);
    if (choice <= SELECT_SWD && available >> choice & 1)
        jlink->selected = choice;
    else if (choice < ASK_SELECTED)
        BREACH(jlink, "this probe has no interface %u", choice);
}

/* Returns the handle. When the table is full, that is one which the table does not list. */
static unsigned add_connection(Jlink *jlink, const uint8_t *client)
{
    unsigned i = 0;
    while (i < MAX_CONNECTIONS && jlink->connections[i].used &&
           memcmp(jlink->connections[i].client, client, CLIENT_ID_SIZE) != 0)
        i++;
    if (i < MAX_CONNECTIONS) {
        jlink->connections[i].used = true;
        memcpy(jlink->connections[i].client, client, CLIENT_ID_SIZE);
    }
    return i + 1;
}

static void set_connection(Jlink *jlink, const uint8_t *command, GByteArray *reply)
{
    const uint8_t *client = command + 2;
    unsigned handle = load_le(client + CLIENT_ID_SIZE, 2);
    if (command[1] == REGISTER)
        handle = add_connection(jlink, client);
    else if (command[1] == UNREGISTER && handle - 1 < MAX_CONNECTIONS)
        jlink->connections[handle - 1].used = false;
    else
        BREACH(jlink, "a registration has a bad action or handle");

    g_autoptr(GByteArray) table = g_byte_array_new();
    for (unsigned i = 0; i < MAX_CONNECTIONS; i++) {
        if (jlink->connections[i].used) {
            g_byte_array_append(table, jlink->connections[i].client, CLIENT_ID_SIZE);
            append_le(table, 2, i + 1);
            append_le(table, 4, jlink->device->bench->timeline->now / MILLISECOND);
        }
    }
    append_le(reply, 2, handle);
    append_le(reply, 2, table->len / CONNECTION_SIZE);
    append_le(reply, 2, CONNECTION_SIZE);
    append_le(reply, 2, 0); /* the size of further information */
    g_byte_array_append(reply, table->data, table->len);
    pad_with_zeros(reply, REGISTER_REPLY_SIZE);
}

static size_t shift_bytes(const uint8_t *command)
{
    return (load_le(command + 2, 2) + 7) / 8;
}

/* In SWD, `control` is the direction and the line is read after the rising edge, a clock ahead of
 * other probes. In JTAG it is TMS. */
static bool clock_bit(Jlink *jlink, bool control, bool data)
{
    if (jlink->selected == SELECT_JTAG)
        return wire_jtag_clock(jlink->wire, control, data);
    wire_swd_clock(jlink->wire, !control ? SWDIO_RELEASED : data ? SWDIO_HIGH : SWDIO_LOW);
    return control ? data : wire_swdio(jlink->wire);
}

static void shift(Jlink *jlink, const uint8_t *command, GByteArray *reply)
{
    size_t bits = load_le(command + 2, 2), bytes = shift_bytes(command);
    const uint8_t *control = command + SHIFT_HEADER_SIZE, *data = control + bytes;
    bool fits = bytes <= jlink->device->model.packet_size;
    if (!fits)
        BREACH(jlink, "a shift needs more than the free memory");

    usb_reply_resize(reply, bytes);
    for (size_t i = 0; fits && i < bits; i++) {
        uint8_t mask = 1 << i % 8, *in = &reply->data[i / 8];
        *in =
            clock_bit(jlink, control[i / 8] & mask, data[i / 8] & mask) ? *in | mask : *in & ~mask;
    }
    if (command[0] == SHIFT_WITH_STATUS)
        append_le(reply, 1, fits ? SHIFT_DONE : SHIFT_NO_MEMORY);
}

static const Command commands[] = {
    {GET_VERSION, 1, get_version},
    {SET_SPEED, 3, set_speed},
    {GET_STATE, 1, get_state},
    {SET_CONNECTION, 14, set_connection},
    {GET_SPEEDS, 1, get_figure},
    {SELECT_INTERFACE, 2, select_interface},
    {SHIFT, SHIFT_HEADER_SIZE, shift},
    {SHIFT_WITH_STATUS, SHIFT_HEADER_SIZE, shift},
    {GET_FREE_MEMORY, 1, get_figure},
    {RESET_LOW, 1, set_line},
    {RESET_HIGH, 1, set_line},
    {TRST_LOW, 1, set_line},
    {TRST_HIGH, 1, set_line},
    {GET_CAPABILITIES, 1, get_figure},
    {GET_EXTENDED_CAPABILITIES, 1, get_figure},
    {GET_HARDWARE_VERSION, 1, get_figure},
};

static const Command *find_command(uint8_t opcode)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].opcode == opcode)
            return &commands[i];
    }
    return NULL;
}

/* Runs the first command of the input. False if there is no whole one. */
static bool run_command(Jlink *jlink)
{
    GByteArray *input = jlink->input;
    const Command *command = find_command(input->data[0]);
    if (!command) {
        BREACH(jlink, "there is no command 0x%02x", input->data[0]);
        g_byte_array_set_size(input, 0);
        return false;
    }
    size_t size = command->size;
    if (input->len >= size && command->run == shift)
        size += 2 * shift_bytes(input->data);
    if (input->len < size)
        return false;

    g_autoptr(GByteArray) reply = g_byte_array_new();
    host_link_begin(jlink->replies->link);
    command->run(jlink, input->data, reply);
    usb_replies_send(jlink->replies, reply);
    g_byte_array_remove_range(input, 0, size);
    return true;
}

static bool take(void *self, G_GNUC_UNUSED unsigned interface, const uint8_t *packet, size_t size)
{
    Jlink *jlink = self;
    if (usb_replies_blocked(jlink->replies))
        return false;
    g_byte_array_append(jlink->input, packet, size);
    while (jlink->input->len && run_command(jlink))
        continue;
    return true;
}

static int give(void *self, G_GNUC_UNUSED unsigned interface, uint8_t *packet)
{
    return usb_replies_give(((Jlink *)self)->replies, packet);
}

static void *create(UsbDevice *device)
{
    Jlink *jlink = g_new0(Jlink, 1);
    jlink->device = device;
    jlink->variant = device->model.variant;
    jlink->wire = device->bench->wire;
    jlink->replies = usb_replies_new(device, SIZE_MAX);
    jlink->input = g_byte_array_new();
    jlink->selected = g_bit_nth_lsf(jlink->variant->interfaces, -1);
    wire_set_clock(jlink->wire, DEFAULT_HERTZ);
    return jlink;
}

static void destroy(void *self)
{
    Jlink *jlink = self;
    usb_replies_free(jlink->replies);
    g_byte_array_unref(jlink->input);
    g_free(jlink);
}

static const UsbFirmware firmware = {
    .create = create, .destroy = destroy, .take = take, .give = give};
static const UsbInterface bulk = {
    USB_CLASS_VENDOR_SPEC, 0xff, 0xff, {0x81, 0x02}, "BULK interface"};

#define JLINK(product_number)                                                                      \
    .vendor_id = 0x1366, .product_id = (product_number), .release = 0x0100,                        \
    .manufacturer = "SEGGER", .product = "J-Link", .interfaces = {&bulk}, .firmware = &firmware

const UsbModel usb_jlink_models[] = {
    {"jlink", JLINK(0x0101), .serial = "000050100001", .high_speed = true, .packet_size = 2048,
     .max_clock_hertz = 15000000,
     .variant = &(const JlinkVariant){"J-Link V10 (emulated)", 101000,
                                      1 << SELECT_JTAG | 1 << SELECT_SWD}},
    {"jlink-ob", JLINK(0x0101), .serial = "000682000001", .packet_size = 512,
     .max_clock_hertz = 4000000,
     .variant = &(const JlinkVariant){"J-Link OB (emulated)", 10000, 1 << SELECT_SWD}},
    /* libjaylink, and so OpenOCD, does not know this product ID. */
    {"jlink-winusb", JLINK(0x1024), .serial = "000851000001", .high_speed = true,
     .packet_size = 2048, .max_clock_hertz = 15000000,
     .variant = &(const JlinkVariant){"J-Link V11 (emulated)", 110000,
                                      1 << SELECT_JTAG | 1 << SELECT_SWD}},
    {0},
};
