/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A pair of bulk endpoints, with any number of transfers in flight each way. One thread at a time
 * may use it. The first failure stays: every later read reports it, as ERROR_LINK.
 */
#pragma once

#include "link/usb_device.h"

struct libusb_context;
struct libusb_device_handle;

typedef struct UsbPipe UsbPipe;

/* Opens the device and claims the interface. */
UsbPipe *usb_pipe_open(const UsbDevice *device, const UsbInterface *interface, GError **error);

/* Over an interface that a library has claimed. `context` and `handle` are borrowed. */
UsbPipe *usb_pipe_borrow(struct libusb_context *context, struct libusb_device_handle *handle,
                         const UsbInterface *interface);

/* Cancels what is in flight. Accepts NULL. */
void usb_pipe_close(UsbPipe *pipe);

/* Says why a library could not open the device: the cause in `error` if one shows, else `reason`.
 */
void usb_pipe_explain(const UsbDevice *device, const UsbInterface *interface, const char *reason,
                      GError **error);

/* Copies the bytes and returns at once. */
void usb_pipe_write(UsbPipe *pipe, const uint8_t *bytes, size_t size);

/* Waits until all that was written has left. */
bool usb_pipe_flush(UsbPipe *pipe, Nanoseconds timeout, GError **error);

/* Starts to read a reply of up to `size` bytes, rounded up to whole packets, and returns at once.
 */
void usb_pipe_expect(UsbPipe *pipe, size_t size);

/* Waits for the oldest expected reply, which replaces the contents of `reply`. */
bool usb_pipe_read(UsbPipe *pipe, GByteArray *reply, Nanoseconds timeout, GError **error);

/* Appends up to `size` bytes from another IN endpoint of the interface. */
bool usb_pipe_read_aside(UsbPipe *pipe, uint8_t endpoint, GByteArray *bytes, size_t size,
                         Nanoseconds timeout, GError **error);

/* Resets the whole device, as far as it lets itself. Only closing the pipe is left afterwards. */
void usb_pipe_reset_device(UsbPipe *pipe);

/* Drops the replies that an earlier program left unread. None may be expected. */
void usb_pipe_drain(UsbPipe *pipe);
