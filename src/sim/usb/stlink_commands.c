/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/stlink_commands.h"

#include "base/bytes.h"
#include "sim/usb/stlink_port.h"

enum {
    DEBUG_COMMAND = 0xf2,
    DFU_COMMAND = 0xf3
};
enum {
    WRITE_REGISTER = 0x34,
    WRITE_WORD = 0x35,
    WRITE_DAP_REGISTER = 0x46,
    OPEN_AP = 0x4b
};
enum {
    MODE_DFU,
    MODE_MASS_STORAGE,
    MODE_DEBUG
};
enum {
    ENTER_SWD = 0xa3
};
enum {
    NRST_LOW,
    NRST_HIGH,
    NRST_PULSE
};
enum {
    ITEM_ADDRESS = 1,
    ITEM_WRITE = 2,
    ITEM_READ = 3,
    ITEM_SELECT_AP = 5
};

/* The V2 versions that brought each feature. V3 has them all. */
enum {
    J_TRACE = 13,
    J_SWD_CLOCK = 22,
    J_DAP = 24,
    J_HALFWORDS = 26,
    J_OPEN_AP = 28,
    J_BATCH = 32,
    V3_ONLY = 64
};

enum {
    MAX_BLOCK = 6144,
    WAIT_RETRIES = 100,
    POISON = 0xa5,
    AP_IDR = 0xfc,
    DP_CTRL_STAT = 0x4,
    OVERRUN_DETECT = 1,
    ADC_REFERENCE = 1489, /* what 1.2 V reads as; the target's voltage is halved */
    V2_JTAG_KILOHERTZ = 36000,
    V3_MAX_SPEEDS = 10,
    MAX_TRACE_BUFFER = 4096,
    V2_MAX_BAUD = 2250000,
    V3_MAX_BAUD = 24000000,
};

#define DHCSR 0xe000edf0U
#define AIRCR 0xe000ed0cU
#define AIRCR_RESET_SYSTEM 0x05fa0004U

struct Stlink {
    const Bench *bench;
    const StlinkVersion *version;
    StlinkPort port;
    unsigned mode;
    unsigned kilohertz[2]; /* SWD, JTAG */
    bool open_aps[UINT8_MAX + 1];
    StlinkStatus block_status;
    uint32_t block_address;
    GByteArray *batch_results;
    bool tracing;
    size_t trace_announced;
};

typedef enum {
    NO_DATA,
    BLOCK_DATA,
    BATCH_DATA
} DataKind;

typedef struct {
    uint16_t code; /* with the second byte, where there is one */
    uint8_t since;
    bool needs_target;
    unsigned reply_size; /* the reply is cut or padded to this, unless it is 0 */
    void (*run)(Stlink *stlink, uint8_t *command, GByteArray *reply);
    DataKind data;
} Command;

#define BREACH(stlink, ...) breach((stlink)->bench->breaches, "ST-Link: " __VA_ARGS__)
#define UNUSED_COMMAND G_GNUC_UNUSED uint8_t *command
#define UNUSED_REPLY G_GNUC_UNUSED GByteArray *reply

static bool has(const Stlink *stlink, unsigned since)
{
    return stlink->version->major >= 3 || stlink->version->jtag >= since;
}

static void put_result(GByteArray *reply, StlinkStatus status, uint32_t value)
{
    append_le(reply, 4, status);
    append_le(reply, 4, value);
}

static void put_identity(const Stlink *stlink, GByteArray *reply)
{
    append_le(reply, 2, stlink->version->vendor_id);
    append_le(reply, 2, stlink->version->product_id);
}

static void get_version(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    const StlinkVersion *version = stlink->version;
    unsigned minors = has(stlink, V3_ONLY) ? 0 : version->jtag << 6 | version->other;
    append_uint(reply, 2, ENDIAN_BIG, version->major << 12 | minors);
    put_identity(stlink, reply);
}

static void get_long_version(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    const StlinkVersion *version = stlink->version;
    g_byte_array_append(reply, (uint8_t[8]){version->major, 0, version->jtag, version->other}, 8);
    put_identity(stlink, reply);
}

static void get_mode(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    append_le(reply, 1, stlink->mode);
}

static void get_voltage(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    append_le(reply, 4, ADC_REFERENCE);
    append_le(reply, 4, wire_target_millivolts(stlink->bench->wire) * ADC_REFERENCE / 2400);
}

static void end_trace(Stlink *stlink)
{
    if (stlink->tracing)
        swo_line_stop_listening(wire_swo(stlink->bench->wire));
    stlink->tracing = false;
    stlink->trace_announced = 0;
}

static void start_trace(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    uint32_t size = load_le(command + 2, 2), baud = load_le(command + 4, 4);
    end_trace(stlink);
    stlink->tracing = size > 0 && size <= MAX_TRACE_BUFFER && baud > 0 &&
                      baud <= (has(stlink, V3_ONLY) ? V3_MAX_BAUD : V2_MAX_BAUD);
    if (stlink->tracing) /* a ring holds one byte less than its size */
        swo_line_listen(wire_swo(stlink->bench->wire), baud, size - 1);
    else
        BREACH(stlink, "the probe has no such trace buffer or baud rate");
    append_le(reply, 1, stlink->tracing ? STLINK_OK : STLINK_FAULT);
}

static void stop_trace(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    end_trace(stlink);
    append_le(reply, 1, STLINK_OK);
}

static void count_trace(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    const Bench *bench = stlink->bench;
    if (stlink->tracing)
        stlink->trace_announced = swo_line_count(wire_swo(bench->wire), bench->timeline->now);
    append_le(reply, 2, stlink->trace_announced);
}

size_t stlink_take_trace(Stlink *stlink, uint8_t *bytes, size_t most)
{
    size_t size = MIN(stlink->trace_announced, most);
    swo_line_take(wire_swo(stlink->bench->wire), bytes, size);
    stlink->trace_announced -= size;
    return size;
}

static void leave(Stlink *stlink, UNUSED_COMMAND, UNUSED_REPLY)
{
    end_trace(stlink);
    stlink->mode = MODE_MASS_STORAGE;
    stlink->port.master.mode = DP_MASTER_OFF;
    memset(stlink->open_aps, 0, sizeof stlink->open_aps);
}

static void apply_clock(const Stlink *stlink, bool jtag)
{
    wire_set_clock(stlink->bench->wire, stlink->kilohertz[jtag] * 1000);
}

static void enter(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    bool jtag = command[2] != ENTER_SWD;
    if (stlink->mode == MODE_DFU) {
        BREACH(stlink, "the probe is still in DFU mode");
        append_le(reply, 1, STLINK_FAULT);
        return;
    }
    stlink->mode = MODE_DEBUG;
    stlink->port.leaves_dp_reads_posted = jtag && !has(stlink, J_BATCH);
    stlink->port.lets_tar_wrap = jtag && !has(stlink, J_BATCH);
    apply_clock(stlink, jtag);
    append_le(reply, 1, stlink_port_connect(&stlink->port, jtag ? DP_MASTER_JTAG : DP_MASTER_SWD));
}

static void get_idcode(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    put_result(reply, stlink->port.idcode ? STLINK_OK : STLINK_NO_IDCODE, stlink->port.idcode);
}

static void set_clock(Stlink *stlink, bool jtag, unsigned kilohertz, GByteArray *reply)
{
    if (kilohertz)
        stlink->kilohertz[jtag] = kilohertz;
    else
        BREACH(stlink, "the probe has no such clock");
    apply_clock(stlink, stlink->port.master.mode == DP_MASTER_JTAG);
    put_result(reply, kilohertz ? STLINK_OK : STLINK_FAULT, stlink->kilohertz[jtag]);
}

static void set_swd_divisor(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    static const unsigned fastest[] = {4000, 1800, 1200, 950};
    unsigned divisor = load_le(command + 2, 2);
    unsigned kilohertz = divisor < G_N_ELEMENTS(fastest) ? fastest[divisor] : 4000 / (divisor + 1);
    set_clock(stlink, false, has(stlink, V3_ONLY) ? 0 : kilohertz, reply);
}

static void set_jtag_divisor(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    unsigned divisor = load_le(command + 2, 2);
    bool possible = divisor >= 2 && !has(stlink, V3_ONLY);
    set_clock(stlink, true, possible ? V2_JTAG_KILOHERTZ / divisor : 0, reply);
}

/* In kHz, for SWD and for JTAG. */
static const unsigned v3_speeds[2][V3_MAX_SPEEDS] = {
    {24000, 8000, 3300, 1000, 200, 50, 5},
    {21333, 16000, 12000, 8000, 1777, 750},
};

static void set_speed(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    bool jtag = command[2];
    const unsigned *speed = v3_speeds[jtag];
    while (*speed > load_le(command + 4, 4))
        speed++;
    set_clock(stlink, jtag, *speed, reply);
}

static void get_speeds(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    bool jtag = command[2];
    unsigned count = 0;
    while (v3_speeds[jtag][count])
        count++;
    put_result(reply, STLINK_OK, stlink->kilohertz[jtag]);
    append_le(reply, 4, count);
    for (unsigned i = 0; i < count; i++)
        append_le(reply, 4, v3_speeds[jtag][i]);
}

static void drive_nrst(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    Wire *wire = stlink->bench->wire;
    wire_set_srst(wire, command[2] != NRST_HIGH);
    if (command[2] == NRST_PULSE) {
        wire_wait(wire, MILLISECOND);
        wire_set_srst(wire, false);
    }
    append_le(reply, 1, STLINK_OK);
}

static void reset_system(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    uint32_t value = AIRCR_RESET_SYSTEM;
    append_le(reply, 1, stlink_port_move_word(&stlink->port, 0, AIRCR, true, &value));
}

static void open_or_close_ap(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    stlink->open_aps[command[2]] = command[1] == OPEN_AP;
    append_le(reply, 1, STLINK_OK);
}

static bool may_use_ap(const Stlink *stlink, unsigned ap)
{
    return ap == 0 || (ap <= UINT8_MAX && (stlink->open_aps[ap] || !has(stlink, J_OPEN_AP)));
}

static void move_dap_register(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    bool writes = command[1] == WRITE_DAP_REGISTER;
    unsigned ap = load_le(command + 2, 2), address = command[4];
    uint32_t value = writes ? load_le(command + 6, 4) : 0;
    if (ap == STLINK_DEBUG_PORT) {
        if (address > 0xf && !has(stlink, J_BATCH))
            BREACH(stlink, "this firmware has no banked DP registers");
        if (address == DP_CTRL_STAT && value & OVERRUN_DETECT)
            BREACH(stlink, "the firmware does not work with overrun detection");
    } else if (ap > UINT8_MAX || (address != AP_IDR && !may_use_ap(stlink, ap))) {
        put_result(reply, STLINK_BAD_AP, 0);
        return;
    }
    StlinkStatus status = writes ? stlink_port_write(&stlink->port, ap, address, value)
                                 : stlink_port_read(&stlink->port, ap, address, &value);
    put_result(reply, status, value);
}

/* Which writes a real firmware reads back is not published. DHCSR is one that would differ. */
static StlinkStatus access_word(Stlink *stlink, uint8_t ap, uint32_t address, bool writes,
                                uint32_t *value)
{
    StlinkStatus status = stlink_port_move_word(&stlink->port, ap, address, writes, value);
    bool differs = writes && address == DHCSR && stlink->version->verifies_writes;
    return status == STLINK_OK && differs ? STLINK_WRITE_NOT_VERIFIED : status;
}

static void move_word(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    uint32_t value = load_le(command + 6, 4);
    StlinkStatus status =
        access_word(stlink, 0, load_le(command + 2, 4), command[1] == WRITE_WORD, &value);
    put_result(reply, status, value);
}

static void move_register(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    uint32_t value = load_le(command + 3, 4);
    StlinkStatus status =
        stlink_port_move_register(&stlink->port, command[2], command[1] == WRITE_REGISTER, &value);
    put_result(reply, status, value);
}

static StlinkStatus check_block(Stlink *stlink, const StlinkBlock *block)
{
    size_t limit = block->width > 1 ? MAX_BLOCK : has(stlink, V3_ONLY) ? 512 : 64;
    if (!block->size || block->size > limit || (block->size | block->address) % block->width) {
        BREACH(stlink, "a block of %u-byte units is empty, unaligned or over %zu bytes",
               block->width, limit);
        return STLINK_FAULT;
    }
    if (block->protection && !has(stlink, J_BATCH))
        BREACH(stlink, "this firmware takes no CSW with a block");
    if (block->ap && !has(stlink, J_OPEN_AP))
        BREACH(stlink, "this firmware moves blocks through AP 0 only");
    return may_use_ap(stlink, block->ap) ? STLINK_OK : STLINK_BAD_AP;
}

/* The reply has no status, and from an error onwards its data means nothing. */
static void move_block(Stlink *stlink, uint8_t *command, GByteArray *reply, StlinkBlock block)
{
    block.address = stlink->block_address = load_le(command + 2, 4);
    block.size = load_le(command + 6, 2);
    block.ap = command[8];
    block.protection = load_le(command + 9, 3) << 8;
    block.data = command + STLINK_COMMAND_SIZE;
    if (!block.writes) {
        g_byte_array_set_size(reply, MAX(block.size, 2)); /* a single byte comes with another */
        block.data = memset(reply->data, POISON, reply->len);
    }
    stlink->block_status = check_block(stlink, &block);
    if (stlink->block_status == STLINK_OK)
        stlink->block_status = stlink_port_move(&stlink->port, block);
}

#define BLOCK_COMMAND(name, ...)                                                                   \
    static void name(Stlink *stlink, uint8_t *command, GByteArray *reply)                          \
    {                                                                                              \
        move_block(stlink, command, reply, (StlinkBlock){__VA_ARGS__});                            \
    }
BLOCK_COMMAND(read_bytes, .width = 1, .increments = true)
BLOCK_COMMAND(read_halfwords, .width = 2, .increments = true)
BLOCK_COMMAND(read_words, .width = 4, .increments = true)
BLOCK_COMMAND(read_in_place, .width = 4)
BLOCK_COMMAND(write_bytes, .width = 1, .increments = true, .writes = true)
BLOCK_COMMAND(write_halfwords, .width = 2, .increments = true, .writes = true)
BLOCK_COMMAND(write_words, .width = 4, .increments = true, .writes = true)
BLOCK_COMMAND(write_in_place, .width = 4, .writes = true)

static void get_block_status(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    bool failed = stlink->block_status != STLINK_OK;
    put_result(reply, stlink->block_status, failed ? stlink->block_address : 0);
}

static size_t batch_limit(const Stlink *stlink)
{
    return has(stlink, V3_ONLY) ? 1227 : 64;
}

/* A batch has a byte for each item, padding to a word, and then a word for each. */
static size_t batch_items(const Stlink *stlink, const uint8_t *command, size_t *first_word)
{
    size_t items = load_le(command + 2, 4);
    if (items > batch_limit(stlink))
        items = 0;
    *first_word = (items + 3) / 4 * 4;
    return items;
}

typedef struct {
    unsigned ap;
    uint32_t address;
} BatchCursor;

static StlinkStatus run_item(Stlink *stlink, BatchCursor *cursor, uint8_t item, uint32_t *word)
{
    switch (item) {
    case ITEM_SELECT_AP:
        cursor->ap = *word;
        return may_use_ap(stlink, cursor->ap) ? STLINK_OK : STLINK_BAD_AP;
    case ITEM_ADDRESS:
        cursor->address = *word;
        return STLINK_OK;
    case ITEM_READ:
    case ITEM_WRITE:
        if (!may_use_ap(stlink, cursor->ap))
            return STLINK_BAD_AP;
        wire_wait(stlink->bench->wire, stlink->version->item_time);
        return access_word(stlink, cursor->ap, item == ITEM_READ ? *word : cursor->address,
                           item == ITEM_WRITE, word);
    default:
        BREACH(stlink, "a batch has no item 0x%02x", item);
        return STLINK_FAULT;
    }
}

static void run_batch(Stlink *stlink, uint8_t *command, UNUSED_REPLY)
{
    size_t first_word, items = batch_items(stlink, command, &first_word);
    const uint8_t *data = command + STLINK_COMMAND_SIZE;
    if (!items)
        BREACH(stlink, "a batch must have 1 to %zu items", batch_limit(stlink));

    uint8_t *results = g_byte_array_set_size(stlink->batch_results, 8 * items)->data;
    BatchCursor cursor = {0};
    StlinkStatus status = STLINK_OK;
    for (size_t i = 0; i < items; i++) {
        uint32_t word = load_le(data + first_word + 4 * i, 4);
        if (status == STLINK_OK || !stlink->version->batch_stops_at_error)
            status = run_item(stlink, &cursor, data[i], &word);
        store_le(results + 4 * i, 4, word);
        store_le(results + 4 * (items + i), 4, status);
    }
}

static void get_batch_results(Stlink *stlink, UNUSED_COMMAND, GByteArray *reply)
{
    if (!stlink->batch_results->len)
        BREACH(stlink, "there is no batch to fetch the results of");
    g_byte_array_append(reply, stlink->batch_results->data, stlink->batch_results->len);
    g_byte_array_set_size(stlink->batch_results, 0);
}

static const Command commands[] = {
    {0xf1, 0, false, 6, get_version, NO_DATA},
    {0xf5, 0, false, 2, get_mode, NO_DATA},
    {0xf7, 0, false, 8, get_voltage, NO_DATA},
    {0xfb, V3_ONLY, false, 12, get_long_version, NO_DATA},
    {0xf307, 0, false, 0, leave, NO_DATA},
    {0xf207, 0, true, 0, read_words, NO_DATA},
    {0xf208, 0, true, 0, write_words, BLOCK_DATA},
    {0xf20c, 0, true, 0, read_bytes, NO_DATA},
    {0xf20d, 0, true, 0, write_bytes, BLOCK_DATA},
    {0xf221, 0, false, 0, leave, NO_DATA},
    {0xf230, 0, false, 2, enter, NO_DATA},
    {0xf231, 0, true, 12, get_idcode, NO_DATA},
    {0xf232, 0, true, 2, reset_system, NO_DATA},
    {0xf233, 0, true, 8, move_register, NO_DATA},
    {0xf234, 0, true, 2, move_register, NO_DATA},
    {0xf235, 0, true, 2, move_word, NO_DATA},
    {0xf236, 0, true, 8, move_word, NO_DATA},
    {0xf23b, 0, false, 2, get_block_status, NO_DATA},
    {0xf23c, 0, false, 2, drive_nrst, NO_DATA},
    {0xf23e, 0, false, 12, get_block_status, NO_DATA},
    {0xf240, J_TRACE, true, 2, start_trace, NO_DATA},
    {0xf241, J_TRACE, false, 2, stop_trace, NO_DATA},
    {0xf242, J_TRACE, false, 2, count_trace, NO_DATA},
    {0xf243, J_SWD_CLOCK, false, 2, set_swd_divisor, NO_DATA},
    {0xf244, J_DAP, false, 2, set_jtag_divisor, NO_DATA},
    {0xf245, J_DAP, true, 8, move_dap_register, NO_DATA},
    {0xf246, J_DAP, true, 2, move_dap_register, NO_DATA},
    {0xf247, J_HALFWORDS, true, 0, read_halfwords, NO_DATA},
    {0xf248, J_HALFWORDS, true, 0, write_halfwords, BLOCK_DATA},
    {0xf24b, J_OPEN_AP, true, 2, open_or_close_ap, NO_DATA},
    {0xf24c, J_OPEN_AP, false, 2, open_or_close_ap, NO_DATA},
    {0xf250, J_HALFWORDS, true, 0, write_in_place, BLOCK_DATA},
    {0xf251, J_BATCH, true, 0, run_batch, BATCH_DATA},
    {0xf252, J_BATCH, true, 0, get_batch_results, NO_DATA},
    {0xf254, J_BATCH, true, 0, read_in_place, NO_DATA},
    {0xf261, V3_ONLY, false, 8, set_speed, NO_DATA},
    {0xf262, V3_ONLY, false, 52, get_speeds, NO_DATA},
};

static unsigned code_of(const uint8_t *command)
{
    bool has_two_bytes = command[0] == DEBUG_COMMAND || command[0] == DFU_COMMAND;
    return load_uint(command, 1 + has_two_bytes, ENDIAN_BIG);
}

static const Command *find_command(const Stlink *stlink, const uint8_t *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].code == code_of(command) && has(stlink, commands[i].since))
            return &commands[i];
    }
    return NULL;
}

size_t stlink_data_size(const Stlink *stlink, const uint8_t *command)
{
    const Command *row = find_command(stlink, command);
    if (!row || row->data == NO_DATA)
        return 0;
    if (row->data == BLOCK_DATA)
        return load_le(command + 6, 2);
    size_t first_word, items = batch_items(stlink, command, &first_word);
    return first_word + 4 * items;
}

void stlink_run(Stlink *stlink, uint8_t *command, GByteArray *reply)
{
    const Command *row = find_command(stlink, command);
    if (!row) {
        BREACH(stlink, "this firmware has no command %x", code_of(command));
        return;
    }
    if (row->needs_target && stlink->mode != MODE_DEBUG) {
        BREACH(stlink, "command %x came outside debug mode", row->code);
        if (row->reply_size)
            append_le(reply, 1, STLINK_FAULT);
    } else {
        row->run(stlink, command, reply);
    }
    while (reply->len < row->reply_size)
        append_le(reply, 1, 0);
    if (row->reply_size)
        g_byte_array_set_size(reply, row->reply_size);
}

Stlink *stlink_new(const Bench *bench, const StlinkVersion *version)
{
    Stlink *stlink = g_new0(Stlink, 1);
    stlink->bench = bench;
    stlink->version = version;
    stlink->port.master = (DpMaster){
        .wire = bench->wire, .framing = SWD_DEFAULT_FRAMING, .wait_retries = WAIT_RETRIES};
    stlink->mode = version->starts_in_dfu ? MODE_DFU : MODE_MASS_STORAGE;
    stlink->kilohertz[false] = has(stlink, V3_ONLY) ? 1000 : 1800;
    stlink->kilohertz[true] = has(stlink, V3_ONLY) ? 750 : 1125;
    stlink->block_status = STLINK_OK;
    stlink->batch_results = g_byte_array_new();
    return stlink;
}

void stlink_free(Stlink *stlink)
{
    g_byte_array_unref(stlink->batch_results);
    g_free(stlink);
}
