/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading and writing memory. */
#include "board/memory.h"
#include "command/hardware/groups.h"

#define MAX_ITEMS 65536
#define MAX_FILLED_ITEMS (1u << 24)
#define BYTES_PER_LINE 32

/* Items of `width` bytes. */
typedef struct {
    BoardTarget *target;
    Target *core;
    uint64_t address;
    unsigned width, count;
} Block;

static size_t size_of(const Block *block)
{
    return (size_t)block->width * block->count;
}

static uint64_t largest_in(unsigned bytes)
{
    return bytes < sizeof(uint64_t) ? (UINT64_C(1) << 8 * bytes) - 1 : UINT64_MAX;
}

static bool wants_physical(const Call *call)
{
    return g_str_equal(call->argv[0], "phys") || g_str_equal(call->argv[call->argc - 1], "phys");
}

static bool locate(const Call *call, unsigned index, Block *block, GError **error)
{
    if (!arg_u64(call, index, "the address", &block->address, error))
        return false;
    block->target = board_call_target(call, error);
    block->core = block->target ? board_target_ready(block->target, error) : NULL;
    return block->core && check_address_range(block->core, block->address, size_of(block), error) &&
           (!wants_physical(call) || target_check_physical(block->core, error));
}

/* The widest access is the core's own word. */
static unsigned access_width(const Block *block)
{
    return MIN(block->width, block->core->address_size);
}

static GArray *read_items(const Block *block, GError **error)
{
    g_autofree uint8_t *bytes = g_malloc(size_of(block) + 1);
    if (!target_read_memory(block->core, block->address, access_width(block), bytes, size_of(block),
                            error)) {
        g_prefix_error(error, "cannot read memory at 0x%08" PRIx64 ": ", block->address);
        return NULL;
    }
    GArray *items = g_array_sized_new(false, false, sizeof(uint64_t), block->count);
    for (size_t at = 0; at < size_of(block); at += block->width) {
        uint64_t item = load_uint(bytes + at, block->width, block->core->endian);
        g_array_append_val(items, item);
    }
    return items;
}

static bool write_bytes(const Block *block, const GByteArray *bytes, GError **error)
{
    return board_overwrite(block->target, block->address, access_width(block), bytes->data,
                           bytes->len, error) ||
           fail_within(error, "cannot write memory at 0x%08" PRIx64 ": ", block->address);
}

/* Scripts compute in signed 64 bits, so `~0x10` comes as a negative number. */
static bool parse_item(const Call *call, Jim_Obj *word, unsigned width, uint64_t *item,
                       GError **error)
{
    uint64_t most = largest_in(width);
    jim_wide number;
    if (Jim_GetWide(call->interp, word, &number) != JIM_OK || number >= 0)
        return parse_unsigned(Jim_String(word), "the value", 0, most, item, error);
    *item = number;
    return ~*item <= most ||
           fail(error, ERROR_INVALID, "%s does not fit in %u bits", Jim_String(word), 8 * width);
}

static unsigned skip_phys(const Call *call)
{
    return g_str_equal(call->argv[0], "phys");
}

static bool handle_display(Call *call, GError **error)
{
    unsigned first = skip_phys(call);
    if (call->argc - first < 1 || call->argc - first > 2)
        return call_fail_usage(call, error);
    Block block = {.width = call->command->variant, .count = 1};
    if (!arg_unsigned(call, first + 1, "the count", 0, MAX_ITEMS, &block.count, error) ||
        !locate(call, first, &block, error))
        return false;
    g_autoptr(GArray) items = read_items(&block, error);
    if (!items)
        return false;

    unsigned per_line = BYTES_PER_LINE / block.width;
    for (unsigned start = 0; start < block.count; start += per_line) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (unsigned i = start; i < MIN(start + per_line, block.count); i++)
            g_string_append_printf(line, "%0*" PRIx64 " ", (int)block.width * 2,
                                   g_array_index(items, uint64_t, i));
        call_print(call, "0x%08" PRIx64 ": %s", block.address + (uint64_t)start * block.width,
                   line->str);
    }
    return true;
}

static bool handle_fill(Call *call, GError **error)
{
    unsigned first = skip_phys(call);
    if (call->argc - first < 2 || call->argc - first > 3)
        return call_fail_usage(call, error);
    Block block = {.width = call->command->variant, .count = 1};
    uint64_t item;
    if (!parse_item(call, call->objects[first + 1], block.width, &item, error) ||
        !arg_unsigned(call, first + 2, "the count", 0, MAX_FILLED_ITEMS, &block.count, error) ||
        !locate(call, first, &block, error))
        return false;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (unsigned i = 0; i < block.count; i++)
        append_uint(bytes, block.width, block.core->endian, item);
    return write_bytes(&block, bytes, error);
}

/* Also checks the last argument that these commands may have, `phys`. */
static bool parse_width(const Call *call, unsigned index, Block *block, GError **error)
{
    static const char *const widths[] = {"8", "16", "32", "64", NULL};
    unsigned choice = 0;
    if (call->argc == call->command->max_args && !g_str_equal(call->argv[call->argc - 1], "phys"))
        return call_fail_usage(call, error);
    if (!arg_choice(call, index, "the width", widths, &choice, error))
        return false;
    block->width = 1u << choice;
    return true;
}

static bool handle_read_memory(Call *call, GError **error)
{
    Block block = {0};
    if (!parse_width(call, 1, &block, error) ||
        !arg_unsigned(call, 2, "the count", 0, MAX_ITEMS, &block.count, error) ||
        !locate(call, 0, &block, error))
        return false;
    g_autoptr(GArray) items = read_items(&block, error);
    if (!items)
        return false;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < items->len; i++)
        g_string_append_printf(list, "%s0x%" PRIx64, i ? " " : "",
                               g_array_index(items, uint64_t, i));
    return call_return(call, "%s", list->str);
}

static bool handle_write_memory(Call *call, GError **error)
{
    Jim_Obj *values = call->objects[2];
    Block block = {.count = Jim_ListLength(call->interp, values)};
    if (!parse_width(call, 1, &block, error) || !locate(call, 0, &block, error))
        return false;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (unsigned i = 0; i < block.count; i++) {
        uint64_t item;
        if (!parse_item(call, Jim_ListGetIndex(call->interp, values, i), block.width, &item, error))
            return false;
        append_uint(bytes, block.width, block.core->endian, item);
    }
    return write_bytes(&block, bytes, error);
}

/* The older pair: ARRAY WIDTH ADDRESS COUNT [phys] */

static bool locate_array(const Call *call, Block *block, GError **error)
{
    return parse_width(call, 1, block, error) &&
           arg_unsigned(call, 3, "the count", 0, MAX_ITEMS, &block->count, error) &&
           locate(call, 2, block, error);
}

static bool handle_mem2array(Call *call, GError **error)
{
    Block block = {0};
    g_autoptr(GArray) items = locate_array(call, &block, error) ? read_items(&block, error) : NULL;
    for (unsigned i = 0; items && i < items->len; i++) {
        g_autofree char *name = g_strdup_printf("%s(%u)", call->argv[0], i);
        g_autofree char *value = g_strdup_printf("0x%" PRIx64, g_array_index(items, uint64_t, i));
        if (Jim_SetVariableStrWithStr(call->interp, name, value) != JIM_OK)
            return fail(error, ERROR_INVALID, "'%s' is not an array", call->argv[0]);
    }
    return items != NULL;
}

static bool handle_array2mem(Call *call, GError **error)
{
    Block block = {0};
    if (!locate_array(call, &block, error))
        return false;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (unsigned i = 0; i < block.count; i++) {
        g_autofree char *name = g_strdup_printf("%s(%u)", call->argv[0], i);
        Jim_Obj *value = Jim_GetVariableStr(call->interp, name, JIM_NONE);
        uint64_t item;
        if (!value)
            return fail(error, ERROR_INVALID, "%s is not set", name);
        if (!parse_item(call, value, block.width, &item, error))
            return false;
        append_uint(bytes, block.width, block.core->endian, item);
    }
    return write_bytes(&block, bytes, error);
}

#define SHOW "[phys] ADDRESS [COUNT]"
#define FILL "[phys] ADDRESS VALUE [COUNT]"

static const Command commands[] = {
    {"mdb", SHOW, "Show bytes.", 1, 3, STAGE_EXEC, handle_display, 1},
    {"mdh", SHOW, "Show 16-bit words.", 1, 3, STAGE_EXEC, handle_display, 2},
    {"mdw", SHOW, "Show 32-bit words.", 1, 3, STAGE_EXEC, handle_display, 4},
    {"mdd", SHOW, "Show 64-bit words.", 1, 3, STAGE_EXEC, handle_display, 8},
    {"mwb", FILL, "Write a byte, COUNT times in a row.", 2, 4, STAGE_EXEC, handle_fill, 1},
    {"mwh", FILL, "Write a 16-bit word, COUNT times in a row.", 2, 4, STAGE_EXEC, handle_fill, 2},
    {"mww", FILL, "Write a 32-bit word, COUNT times in a row.", 2, 4, STAGE_EXEC, handle_fill, 4},
    {"mwd", FILL, "Write a 64-bit word, COUNT times in a row.", 2, 4, STAGE_EXEC, handle_fill, 8},
    {"read_memory", "ADDRESS WIDTH COUNT [phys]", "Return a list of words of WIDTH bits.", 3, 4,
     STAGE_EXEC, handle_read_memory, 0},
    {"write_memory", "ADDRESS WIDTH LIST [phys]", "Write a list of words of WIDTH bits.", 3, 4,
     STAGE_EXEC, handle_write_memory, 0},
    {"mem2array", "ARRAY WIDTH ADDRESS COUNT [phys]", "The older read_memory, into an array.", 4, 5,
     STAGE_EXEC, handle_mem2array, 0},
    {"array2mem", "ARRAY WIDTH ADDRESS COUNT [phys]", "The older write_memory, from an array.", 4,
     5, STAGE_EXEC, handle_array2mem, 0},
    {0},
};

void memory_commands_register(Session *session)
{
    board_add_target_commands(session_board(session), commands, NULL);
}
