/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Firmware images, to and from memory. */
#include "board/attach.h"
#include "board/image_file.h"
#include "board/memory.h"
#include "board/reset.h"
#include "command/hardware/groups.h"

/* Between pieces an interrupt is heard, and a capture gets the link. */
#define PIECE_BYTES 0x4000u
#define MAX_DUMP_BYTES (1u << 30)
#define MAX_DIFFERENCES_SHOWN 16

static bool check_interrupt(const Call *call, GError **error)
{
    return !session_interrupted(call->session) || fail(error, ERROR_STATE, "interrupted");
}

static void print_summary(Call *call, const char *verb, uint64_t bytes, Nanoseconds start)
{
    double seconds = to_seconds(MAX(clock_now() - start, 1));
    call_print(call, "%s %" PRIu64 " bytes in %fs (%0.3f KiB/s)", verb, bytes, seconds,
               bytes / 1024.0 / seconds);
}

static GByteArray *read_range(const Call *call, uint64_t address, size_t size, GError **error)
{
    Target *core = call_core(call, error);
    if (!core || !check_address_range(core, address, size, error))
        return NULL;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t at = 0; at < size; at = bytes->len) {
        g_byte_array_set_size(bytes, MIN(size, at + PIECE_BYTES));
        if (!check_interrupt(call, error) ||
            !read_image_bytes(core, address + at, bytes->data + at, bytes->len - at, error))
            return NULL;
    }
    return g_steal_pointer(&bytes);
}

static bool load_range(Call *call, uint64_t address, const uint8_t *bytes, size_t size,
                       bool *written, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    for (size_t at = 0; target && at < size; at += PIECE_BYTES) {
        if (!check_interrupt(call, error) ||
            !board_load_memory(target, address + at, bytes + at, MIN(size - at, PIECE_BYTES),
                               written, error))
            return false;
    }
    return target != NULL;
}

/* FILE [OFFSET [TYPE]], from argument `first` on. */
static GArray *arg_image(const Call *call, unsigned first, GError **error)
{
    jim_wide offset = 0;
    if (call->argc > first + 1 &&
        Jim_GetWide(call->interp, call->objects[first + 1], &offset) != JIM_OK) {
        error_set(error, ERROR_INVALID, "the offset must be a number, not '%s'",
                  call->argv[first + 1]);
        return NULL;
    }
    const char *type = call->argc > first + 2 ? call->argv[first + 2] : NULL;
    return image_file_read(call->argv[first], type, offset, error);
}

static bool handle_load(Call *call, GError **error)
{
    Nanoseconds start = clock_now();
    uint64_t low = 0, length = UINT64_MAX, total = 0;
    if (!arg_u64(call, 3, "the lowest address", &low, error) ||
        !arg_u64(call, 4, "the length", &length, error))
        return false;
    uint64_t high = low + MIN(length, UINT64_MAX - low);
    g_autoptr(GArray) sections = arg_image(call, 0, error);
    if (!sections)
        return false;
    for (unsigned i = 0; i < sections->len; i++) {
        const ImageSection *section = &g_array_index(sections, ImageSection, i);
        uint64_t from = MAX(section->address, low);
        uint64_t skipped = from - section->address;
        if (skipped >= section->bytes->len || from >= high)
            continue;
        uint64_t size = MIN(section->bytes->len - skipped, high - from);
        bool written = false;
        if (!load_range(call, from, section->bytes->data + skipped, size, &written, error))
            return false;
        call_print(call, "%" PRIu64 " bytes %s at address 0x%08" PRIx64, size,
                   written ? "written" : "were already", from);
        total += written ? size : 0;
    }
    print_summary(call, "downloaded", total, start);
    return true;
}

static bool verify(Call *call, const GArray *sections, GError **error)
{
    Nanoseconds start = clock_now();
    uint64_t total = 0, differences = 0;
    for (unsigned i = 0; i < sections->len; i++) {
        const ImageSection *section = &g_array_index(sections, ImageSection, i);
        const GByteArray *wanted = section->bytes;
        g_autoptr(GByteArray) found = read_range(call, section->address, wanted->len, error);
        if (!found)
            return false;
        for (size_t at = 0; at < wanted->len; at++) {
            if (found->data[at] != wanted->data[at] && differences++ < MAX_DIFFERENCES_SHOWN)
                call_print(
                    call, "diff %" PRIu64 " address 0x%08" PRIx64 ". Was 0x%02x instead of 0x%02x",
                    differences - 1, section->address + at, found->data[at], wanted->data[at]);
        }
        total += wanted->len;
    }
    if (differences)
        return fail(error, ERROR_INVALID, "%" PRIu64 " of %" PRIu64 " bytes differ from the image",
                    differences, total);
    print_summary(call, "verified", total, start);
    return true;
}

static bool handle_verify(Call *call, GError **error)
{
    g_autoptr(GArray) sections = arg_image(call, 0, error);
    return sections && verify(call, sections, error);
}

static bool handle_test(Call *call, GError **error)
{
    g_autoptr(GArray) sections = arg_image(call, 0, error);
    for (unsigned i = 0; sections && i < sections->len; i++) {
        const ImageSection *section = &g_array_index(sections, ImageSection, i);
        call_print(call, "address 0x%08" PRIx64 " length 0x%08x", section->address,
                   section->bytes->len);
    }
    return sections != NULL;
}

static bool handle_dump(Call *call, GError **error)
{
    Nanoseconds start = clock_now();
    uint64_t address = 0;
    unsigned size = 0;
    if (!arg_u64(call, 1, "the address", &address, error) ||
        !arg_unsigned(call, 2, "the size", 1, MAX_DUMP_BYTES, &size, error))
        return false;
    g_autoptr(GByteArray) bytes = read_range(call, address, size, error);
    if (!bytes || !g_file_set_contents(call->argv[0], (char *)bytes->data, bytes->len, error))
        return false;
    print_summary(call, "dumped", size, start);
    return true;
}

static bool load_all(Call *call, const GArray *sections, GError **error)
{
    bool written = false;
    for (unsigned i = 0; i < sections->len; i++) {
        const ImageSection *section = &g_array_index(sections, ImageSection, i);
        if (!load_range(call, section->address, section->bytes->data, section->bytes->len, &written,
                        error))
            return false;
    }
    g_message("%s", written ? "the image is in place; only RAM was written"
                            : "the target holds this image already; nothing was written");
    return true;
}

static bool handle_write_image(Call *call, GError **error)
{
    static const char *const flags[] = {"erase", "unlock", NULL};
    unsigned first = 0;
    while (first + 1 < call->argc && g_strv_contains(flags, call->argv[first]))
        first++;
    if (call->argc > first + 3)
        return call_fail_usage(call, error);
    g_autoptr(GArray) sections = arg_image(call, first, error);
    return sections && load_all(call, sections, error);
}

/* Loading reads back, so `verify` and `preverify` have nothing to add. */
static bool handle_program(Call *call, GError **error)
{
    static const char *const flags[] = {"preverify", "verify", "reset", "exit", NULL};
    Board *board = call_board(call);
    uint64_t offset = 0;
    for (unsigned i = 1; i < call->argc; i++) {
        if (!g_strv_contains(flags, call->argv[i]) &&
            !arg_u64(call, i, "the offset", &offset, error))
            return false;
    }
    g_autoptr(GArray) sections = image_file_read(call->argv[0], NULL, offset, error);
    if (!sections || !board_init(board, error) || !board_reset(board, RESET_INIT, error))
        return false;

    /* Also after a failure, so that the board is not left halted. */
    bool loaded = load_all(call, sections, error);
    if (g_strv_contains(call->argv + 1, "reset"))
        loaded &= board_reset(board, RESET_RUN, loaded ? error : NULL);
    if (!loaded)
        return false;
    log_print(session_log(call->session), "** Verified OK **\n");
    if (g_strv_contains(call->argv + 1, "exit"))
        session_shutdown(call->session, 0);
    return true;
}

#define IMAGE "FILE [OFFSET [bin|elf|ihex|s19]]"

static const Command commands[] = {
    {"dump_image", "FILE ADDRESS SIZE", "Save memory to a binary file.", 3, 3, STAGE_EXEC,
     handle_dump, 0},
    {"flash write_image", "[erase] [unlock] " IMAGE,
     "Load an image. For flash, succeed only if it holds the bytes already.", 1, 5, STAGE_EXEC,
     handle_write_image, 0},
    {"load_image", "FILE [OFFSET [bin|elf|ihex|s19 [LOWEST [LENGTH]]]]",
     "Write an image to RAM. For flash, succeed only if it holds the bytes already.", 1, 5,
     STAGE_EXEC, handle_load, 0},
    {"program", "FILE [OFFSET] [preverify] [verify] [reset] [exit]",
     "Reset and load an image. For flash, succeed only if it holds the bytes already.", 1, 6,
     STAGE_ANY, handle_program, 0},
    {"test_image", IMAGE, "List the parts of an image.", 1, 3, STAGE_ANY, handle_test, 0},
    {"verify_image", IMAGE, "Compare memory with an image.", 1, 3, STAGE_EXEC, handle_verify, 0},
    {0},
};

static const CommandAlias aliases[] = {
    {"flash verify_image", "verify_image", false},
    {"verify_image_checksum", "verify_image", false},
    {0},
};

void image_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    command_register_aliases(session, aliases);
}
