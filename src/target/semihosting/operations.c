/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/semihosting/operations.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define MAX_FIELDS 4
#define MAX_TRANSFER (1u << 20)
#define ACCESS_WIDTH 4

/* Aligned pieces of this size never reach past the end of the memory that holds a string. */
#define STRING_PIECE 64

#define CLOCK_TICK (10 * MILLISECOND)
#define ELAPSED_TICK MICROSECOND
#define STOPPED_APPLICATION_EXIT 0x20026

typedef struct {
    Semihosting *host;
    Target *target;
    HostFiles *files;
    uint64_t parameter;
    uint64_t field[MAX_FIELDS]; /* of the block that `parameter` points to */
    RequestOutcome outcome;
    int error; /* an errno */
} Request;

static int64_t refuse(Request *request, int reason)
{
    request->error = reason;
    return -1;
}

/* Takes what a host_ function returned. */
static int64_t checked(Request *request, int64_t result)
{
    return result < 0 ? refuse(request, errno) : result;
}

static bool note_fault(Request *request, const GError *error)
{
    g_warning("semihosting: %s", error->message);
    request->error = EFAULT;
    return false;
}

static bool fetch(Request *request, uint64_t address, void *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    return size == 0 ||
           target_read_memory(request->target, address, ACCESS_WIDTH, bytes, size, &error) ||
           note_fault(request, error);
}

static bool deliver(Request *request, uint64_t address, const void *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    return size == 0 ||
           target_write_memory(request->target, address, ACCESS_WIDTH, bytes, size, &error) ||
           note_fault(request, error);
}

static bool fetch_fields(Request *request, unsigned count)
{
    unsigned size = request->target->address_size;
    uint8_t bytes[sizeof request->field] = {0};
    if (!fetch(request, request->parameter, bytes, count * size))
        return false;
    for (unsigned i = 0; i < count; i++)
        request->field[i] = load_uint(bytes + i * size, size, request->target->endian);
    return true;
}

static bool deliver_field(Request *request, uint64_t block, unsigned index, uint64_t value)
{
    unsigned size = request->target->address_size;
    uint8_t bytes[sizeof value];
    store_uint(bytes, size, request->target->endian, value);
    return deliver(request, block + index * size, bytes, size);
}

static bool deliver_string(Request *request, uint64_t address, uint64_t room, const char *text)
{
    if (strlen(text) < room)
        return deliver(request, address, text, strlen(text) + 1);
    request->error = ERANGE;
    return false;
}

static char *fetch_name(Request *request, uint64_t address, uint64_t length)
{
    if (length >= PATH_MAX) {
        request->error = ENAMETOOLONG;
        return NULL;
    }
    g_autofree char *name = g_malloc0(length + 1);
    return fetch(request, address, name, length) ? g_steal_pointer(&name) : NULL;
}

static int64_t open_file(Request *request)
{
    g_autofree char *name = fetch_name(request, request->field[0], request->field[2]);
    return name ? checked(request, host_open(request->files, name, request->field[1])) : -1;
}

static int64_t close_file(Request *request)
{
    return checked(request, host_close(request->files, request->field[0]));
}

static int64_t write_character(Request *request)
{
    char character;
    if (!fetch(request, request->parameter, &character, 1))
        return -1;
    return checked(request, host_write(request->files, HOST_OUTPUT, &character, 1));
}

static int64_t write_string(Request *request)
{
    char piece[STRING_PIECE];
    for (size_t done = 0, size; done < MAX_TRANSFER; done += size) {
        uint64_t address = request->parameter + done;
        size = STRING_PIECE - address % STRING_PIECE;
        if (!fetch(request, address, piece, size))
            return -1;
        size_t length = strnlen(piece, size);
        host_write(request->files, HOST_OUTPUT, piece, length);
        if (length < size)
            break;
    }
    return 0;
}

/* Like read_file(), returns how many bytes are left over. */
static int64_t write_file(Request *request)
{
    uint64_t wanted = request->field[2];
    size_t size = MIN(wanted, MAX_TRANSFER);
    g_autofree void *bytes = g_malloc(size + 1);
    if (!fetch(request, request->field[1], bytes, size))
        return wanted;
    int64_t written = checked(request, host_write(request->files, request->field[0], bytes, size));
    return written < 0 ? wanted : wanted - written;
}

static int64_t read_from_host(Request *request, uint64_t handle, void *bytes, size_t size)
{
    ssize_t count = host_read(request->files, handle, bytes, size);
    if (count >= 0 || errno != EAGAIN)
        return checked(request, count);
    /* The user wants the core halted, and this halt cannot be resumed into the same request. */
    if (request->target->owner == OWNER_DEBUGGER)
        return refuse(request, EINTR);
    request->outcome = REQUEST_BLOCKED;
    return -1;
}

static int64_t read_file(Request *request)
{
    uint64_t wanted = request->field[2];
    size_t size = MIN(wanted, MAX_TRANSFER);
    g_autofree void *bytes = g_malloc(size + 1);
    int64_t count = read_from_host(request, request->field[0], bytes, size);
    return count >= 0 && deliver(request, request->field[1], bytes, count) ? wanted - count
                                                                           : wanted;
}

static int64_t read_character(Request *request)
{
    uint8_t character;
    return read_from_host(request, HOST_INPUT, &character, 1) == 1 ? character : -1;
}

static int64_t is_error(Request *request)
{
    return request->field[0] >> (8 * request->target->address_size - 1);
}

static int64_t is_console(Request *request)
{
    return checked(request, host_is_console(request->files, request->field[0]));
}

static int64_t seek_file(Request *request)
{
    return checked(request, host_seek(request->files, request->field[0], request->field[1]));
}

static int64_t measure_file(Request *request)
{
    return checked(request, host_length(request->files, request->field[0]));
}

static int64_t name_temporary_file(Request *request)
{
    g_autofree char *name = g_strdup_printf("tmp-%d-%" PRIu64, getpid(), request->field[1]);
    return deliver_string(request, request->field[0], request->field[2], name) ? 0 : -1;
}

static int64_t remove_file(Request *request)
{
    g_autofree char *name = fetch_name(request, request->field[0], request->field[1]);
    return name ? checked(request, host_remove(request->files, name)) : -1;
}

static int64_t rename_file(Request *request)
{
    g_autofree char *from = fetch_name(request, request->field[0], request->field[1]);
    g_autofree char *to = fetch_name(request, request->field[2], request->field[3]);
    return from && to ? checked(request, host_rename(request->files, from, to)) : -1;
}

static int64_t tell_clock(Request *request)
{
    return (clock_now() - request->host->start) / CLOCK_TICK;
}

static int64_t tell_time(G_GNUC_UNUSED Request *request)
{
    return time(NULL);
}

static int64_t refuse_command(Request *request)
{
    g_warning("semihosting: firmware may not run commands on the host");
    return refuse(request, EPERM);
}

static int64_t tell_error(Request *request)
{
    return request->host->last_error;
}

static int64_t tell_command_line(Request *request)
{
    const char *line = request->host->command_line;
    bool told = deliver_string(request, request->field[0], request->field[1], line) &&
                deliver_field(request, request->parameter, 1, strlen(line));
    return told ? 0 : -1;
}

/* Zeros make the C library use what the linker script says of heap and stack. */
static int64_t tell_heap(Request *request)
{
    static const uint64_t limits[4];
    size_t size = G_N_ELEMENTS(limits) * request->target->address_size;
    return deliver(request, request->field[0], limits, size) ? 0 : -1;
}

static int64_t stop(Request *request, uint64_t reason, int32_t status)
{
    request->outcome = REQUEST_EXIT;
    return reason == STOPPED_APPLICATION_EXIT ? status : EXIT_FAILURE;
}

static int64_t exit_with_status(Request *request)
{
    return fetch_fields(request, 2) ? stop(request, request->field[0], request->field[1]) : -1;
}

static int64_t exit_plainly(Request *request)
{
    return request->target->address_size == sizeof(uint64_t)
               ? exit_with_status(request)
               : stop(request, request->parameter, EXIT_SUCCESS);
}

/* In one field, or in two with the low half first. */
static int64_t tell_elapsed(Request *request)
{
    uint64_t ticks = (clock_now() - request->host->start) / ELAPSED_TICK;
    bool told = deliver_field(request, request->parameter, 0, ticks) &&
                (request->target->address_size == sizeof ticks ||
                 deliver_field(request, request->parameter, 1, ticks >> 32));
    return told ? 0 : -1;
}

static int64_t tell_tick_rate(G_GNUC_UNUSED Request *request)
{
    return SECOND / ELAPSED_TICK;
}

static const struct {
    int64_t (*perform)(Request *request);
    unsigned field_count;
} operations[] = {
    [0x01] = {open_file, 3},           /* SYS_OPEN */
    [0x02] = {close_file, 1},          /* SYS_CLOSE */
    [0x03] = {write_character, 0},     /* SYS_WRITEC */
    [0x04] = {write_string, 0},        /* SYS_WRITE0 */
    [0x05] = {write_file, 3},          /* SYS_WRITE */
    [0x06] = {read_file, 3},           /* SYS_READ */
    [0x07] = {read_character, 0},      /* SYS_READC */
    [0x08] = {is_error, 1},            /* SYS_ISERROR */
    [0x09] = {is_console, 1},          /* SYS_ISTTY */
    [0x0A] = {seek_file, 2},           /* SYS_SEEK */
    [0x0C] = {measure_file, 1},        /* SYS_FLEN */
    [0x0D] = {name_temporary_file, 3}, /* SYS_TMPNAM */
    [0x0E] = {remove_file, 2},         /* SYS_REMOVE */
    [0x0F] = {rename_file, 4},         /* SYS_RENAME */
    [0x10] = {tell_clock, 0},          /* SYS_CLOCK */
    [0x11] = {tell_time, 0},           /* SYS_TIME */
    [0x12] = {refuse_command, 0},      /* SYS_SYSTEM */
    [0x13] = {tell_error, 0},          /* SYS_ERRNO */
    [0x15] = {tell_command_line, 2},   /* SYS_GET_CMDLINE */
    [0x16] = {tell_heap, 1},           /* SYS_HEAPINFO */
    [0x18] = {exit_plainly, 0},        /* SYS_EXIT */
    [0x20] = {exit_with_status, 0},    /* SYS_EXIT_EXTENDED */
    [0x30] = {tell_elapsed, 0},        /* SYS_ELAPSED */
    [0x31] = {tell_tick_rate, 0},      /* SYS_TICKFREQ */
};

RequestOutcome semihosting_perform(Semihosting *semihosting, uint64_t operation, uint64_t parameter,
                                   int64_t *result)
{
    Request request = {semihosting, semihosting->target, semihosting->files, parameter,
                       .outcome = REQUEST_SERVED};
    *result = -1;
    if (operation >= G_N_ELEMENTS(operations) || !operations[operation].perform) {
        g_warning("semihosting: operation 0x%" PRIx64 " is not supported", operation);
        request.error = ENOSYS;
    } else if (fetch_fields(&request, operations[operation].field_count)) {
        *result = operations[operation].perform(&request);
    }
    if (request.error)
        semihosting->last_error = request.error;
    return request.outcome;
}
