/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/usb_pipe.h"

#include <libusb.h>
#include <string.h>

enum {
    DRAIN_TIMEOUT_MS = 10,
    MAX_STALE_PACKETS = 256,
    LARGEST_WRITE = 64 * 1024, /* the kernel may need contiguous memory for each */
};

#define CANCEL_TIMEOUT SECOND

typedef struct {
    struct libusb_transfer *transfer;
    int done;
    uint8_t bytes[];
} Request;

struct UsbPipe {
    libusb_context *context;
    libusb_device_handle *handle;
    bool borrowed;
    uint8_t interface, out, in;
    unsigned packet_size;
    GQueue writes, reads; /* Request, the oldest first */
    GError *failure;
};

static void explain(int result, GError **error)
{
    if (result == LIBUSB_ERROR_NO_DEVICE)
        usb_error_unplugged(error);
    else if (result == LIBUSB_ERROR_TIMEOUT)
        usb_error_silent(error);
    else if (result == LIBUSB_ERROR_OVERFLOW)
        error_set(error, ERROR_LINK, "the probe's reply is too long; try another cable or port");
    else
        error_set(error, ERROR_LINK, "USB failed (%s); try another cable or port",
                  libusb_strerror(result));
}

static void note_result(UsbPipe *pipe, int result)
{
    if (result != LIBUSB_SUCCESS && !pipe->failure)
        explain(result, &pipe->failure);
}

static bool is_sound(const UsbPipe *pipe, GError **error)
{
    if (pipe->failure)
        g_propagate_error(error, g_error_copy(pipe->failure));
    return !pipe->failure;
}

UsbPipe *usb_pipe_borrow(libusb_context *context, libusb_device_handle *handle,
                         const UsbInterface *interface)
{
    UsbPipe *pipe = g_new(UsbPipe, 1);
    *pipe = (UsbPipe){
        .context = context,
        .handle = handle,
        .borrowed = true,
        .interface = interface->number,
        .out = interface->bulk_out,
        .in = interface->bulk_in,
        .packet_size = interface->packet_size,
    };
    return pipe;
}

static int open_handle(UsbPipe *pipe, const UsbDevice *device)
{
    libusb_device **list = NULL;
    ssize_t count = libusb_get_device_list(pipe->context, &list);
    int result = LIBUSB_ERROR_NO_DEVICE;
    for (ssize_t i = 0; i < count; i++)
        if (libusb_get_bus_number(list[i]) == device->bus &&
            libusb_get_device_address(list[i]) == device->address)
            result = libusb_open(list[i], &pipe->handle);
    libusb_free_device_list(list, true);
    return result;
}

UsbPipe *usb_pipe_open(const UsbDevice *device, const UsbInterface *interface, GError **error)
{
    UsbPipe *pipe = usb_pipe_borrow(NULL, NULL, interface);
    pipe->borrowed = false;
    int result = libusb_init(&pipe->context);
    if (result == LIBUSB_SUCCESS)
        result = open_handle(pipe, device);
    if (result == LIBUSB_SUCCESS)
        result = libusb_claim_interface(pipe->handle, pipe->interface);
    if (result == LIBUSB_SUCCESS)
        return pipe;

    if (result == LIBUSB_ERROR_ACCESS)
        usb_error_denied(device, error);
    else if (result == LIBUSB_ERROR_BUSY)
        usb_error_busy(device, error);
    else
        explain(result, error);
    usb_pipe_close(pipe);
    return NULL;
}

void usb_pipe_explain(const UsbDevice *device, const UsbInterface *interface, const char *reason,
                      GError **error)
{
    UsbPipe *pipe = usb_pipe_open(device, interface, error);
    if (pipe)
        error_set(error, ERROR_LINK, "cannot open the probe at USB location %s: %s",
                  device->location, reason);
    usb_pipe_close(pipe);
}

static Request *request_new(size_t size)
{
    Request *request = g_malloc0(sizeof *request + size);
    request->transfer = libusb_alloc_transfer(0);
    if (!request->transfer)
        g_error("out of memory");
    return request;
}

static void request_free(Request *request)
{
    libusb_free_transfer(request->transfer);
    g_free(request);
}

static void LIBUSB_CALL mark_done(struct libusb_transfer *transfer)
{
    ((Request *)transfer->user_data)->done = true;
}

static void start(UsbPipe *pipe, GQueue *queue, uint8_t endpoint, Request *request, size_t size)
{
    libusb_fill_bulk_transfer(request->transfer, pipe->handle, endpoint, request->bytes, size,
                              mark_done, request, 0);
    if (!pipe->failure)
        note_result(pipe, libusb_submit_transfer(request->transfer));
    if (pipe->failure)
        request_free(request);
    else
        g_queue_push_tail(queue, request);
}

/* Looks once more after the deadline, in case it was the host that stood still. */
static bool await(UsbPipe *pipe, Request *request, Nanoseconds timeout)
{
    Nanoseconds deadline = clock_now() + timeout;
    for (Nanoseconds left = timeout; !request->done; left = MAX(deadline - clock_now(), 0)) {
        struct timeval wait = {left / SECOND, left % SECOND / MICROSECOND};
        libusb_handle_events_timeout_completed(pipe->context, &wait, &request->done);
        if (left == 0)
            break;
    }
    return request->done;
}

static int outcome(const Request *request)
{
    switch (request->transfer->status) {
    case LIBUSB_TRANSFER_COMPLETED:
        return LIBUSB_SUCCESS;
    case LIBUSB_TRANSFER_NO_DEVICE:
        return LIBUSB_ERROR_NO_DEVICE;
    case LIBUSB_TRANSFER_OVERFLOW:
        return LIBUSB_ERROR_OVERFLOW;
    case LIBUSB_TRANSFER_STALL:
        return LIBUSB_ERROR_PIPE;
    default:
        return LIBUSB_ERROR_IO;
    }
}

static void retire_writes(UsbPipe *pipe)
{
    for (Request *request; (request = g_queue_peek_head(&pipe->writes)) && request->done;) {
        note_result(pipe, outcome(request));
        request_free(g_queue_pop_head(&pipe->writes));
    }
}

void usb_pipe_write(UsbPipe *pipe, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0, part; at < size; at += part) {
        part = MIN(size - at, LARGEST_WRITE);
        Request *request = request_new(part);
        memcpy(request->bytes, bytes + at, part);
        start(pipe, &pipe->writes, pipe->out, request, part);
    }
}

bool usb_pipe_flush(UsbPipe *pipe, Nanoseconds timeout, GError **error)
{
    Request *last = g_queue_peek_tail(&pipe->writes);
    if (last && !pipe->failure && !await(pipe, last, timeout))
        note_result(pipe, LIBUSB_ERROR_TIMEOUT);
    retire_writes(pipe);
    return is_sound(pipe, error);
}

void usb_pipe_expect(UsbPipe *pipe, size_t size)
{
    size_t room = (size + pipe->packet_size - 1) / pipe->packet_size * pipe->packet_size;
    start(pipe, &pipe->reads, pipe->in, request_new(room), room);
}

bool usb_pipe_read(UsbPipe *pipe, GByteArray *reply, Nanoseconds timeout, GError **error)
{
    if (!is_sound(pipe, error))
        return false;
    Request *request = g_queue_peek_head(&pipe->reads);
    bool done = await(pipe, request, timeout);
    retire_writes(pipe);
    note_result(pipe, done ? outcome(request) : LIBUSB_ERROR_TIMEOUT);
    if (!is_sound(pipe, error))
        return false;

    g_byte_array_set_size(reply, 0);
    g_byte_array_append(reply, request->bytes, request->transfer->actual_length);
    request_free(g_queue_pop_head(&pipe->reads));
    return true;
}

bool usb_pipe_read_aside(UsbPipe *pipe, uint8_t endpoint, GByteArray *bytes, size_t size,
                         Nanoseconds timeout, GError **error)
{
    g_autofree uint8_t *received = g_malloc(size);
    int count = 0;
    note_result(pipe, libusb_bulk_transfer(pipe->handle, endpoint, received, (int)size, &count,
                                           timeout / MILLISECOND));
    g_byte_array_append(bytes, received, count);
    return is_sound(pipe, error);
}

void usb_pipe_drain(UsbPipe *pipe)
{
    g_autofree uint8_t *packet = g_malloc(pipe->packet_size);
    int size;
    for (unsigned i = 0; i < MAX_STALE_PACKETS; i++)
        if (libusb_bulk_transfer(pipe->handle, pipe->in, packet, pipe->packet_size, &size,
                                 DRAIN_TIMEOUT_MS) != LIBUSB_SUCCESS)
            break;
}

/* The newest first, so that none starts in the place of one that was cancelled. */
static void cancel_all(UsbPipe *pipe, GQueue *queue)
{
    for (Request *request; (request = g_queue_pop_tail(queue));) {
        if (!request->done)
            libusb_cancel_transfer(request->transfer);
        /* One that the kernel does not give back must stay allocated. */
        if (await(pipe, request, CANCEL_TIMEOUT))
            request_free(request);
    }
}

void usb_pipe_reset_device(UsbPipe *pipe)
{
    cancel_all(pipe, &pipe->writes);
    cancel_all(pipe, &pipe->reads);
    libusb_reset_device(pipe->handle);
}

void usb_pipe_close(UsbPipe *pipe)
{
    if (!pipe)
        return;
    cancel_all(pipe, &pipe->writes);
    cancel_all(pipe, &pipe->reads);
    if (!pipe->borrowed && pipe->handle) {
        libusb_release_interface(pipe->handle, pipe->interface);
        libusb_close(pipe->handle);
    }
    if (!pipe->borrowed && pipe->context)
        libusb_exit(pipe->context);
    g_clear_error(&pipe->failure);
    g_free(pipe);
}
