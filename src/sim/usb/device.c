/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/device.h"

#include "base/bytes.h"
#include "sim/usb/descriptors.h"

#include <errno.h>
#include <linux/usb/ch9.h>

#define FULL_SPEED_ROUND_TRIP (250 * MICROSECOND)
#define HIGH_SPEED_ROUND_TRIP (125 * MICROSECOND)
#define FRAME MILLISECOND
#define MICROFRAME (125 * MICROSECOND)

enum {
    SETUP_SIZE = 8,
    STREAM_DEPTH = 256, /* more than flow control ever lets a probe without a packet count hold */
    SURPLUS_BYTE = 0x5a,
};

UsbDevice *usb_device_new(const Bench *bench, const UsbModel *model, UsbCompleted *completed)
{
    UsbDevice *device = g_new0(UsbDevice, 1);
    device->bench = bench;
    device->model = *model;
    device->completed = completed;
    device->round_trip = model->high_speed ? HIGH_SPEED_ROUND_TRIP : FULL_SPEED_ROUND_TRIP;
    if (bench->settings.has_latency)
        device->round_trip = bench->settings.latency;
    if (usb_is_hid(model))
        device->frame = model->high_speed ? MICROFRAME : FRAME;
    device->firmware = model->firmware->create(device);
    return device;
}

void usb_device_free(UsbDevice *device)
{
    if (device)
        device->model.firmware->destroy(device->firmware);
    g_free(device);
}

void usb_device_reset(UsbDevice *device)
{
    device->model.firmware->destroy(device->firmware);
    device->firmware = device->model.firmware->create(device);
}

int usb_device_interface(const UsbDevice *device, uint8_t endpoint)
{
    for (int i = 0; i < USB_MAX_INTERFACES && device->model.interfaces[i]; i++) {
        const UsbInterface *interface = device->model.interfaces[i];
        if (endpoint && memchr(interface->endpoints, endpoint, sizeof interface->endpoints))
            return i;
    }
    return -1;
}

static void transfer_free(UsbTransfer *transfer)
{
    g_byte_array_unref(transfer->data);
    g_free(transfer);
}

static void complete(UsbDevice *device, UsbTransfer *transfer, int status)
{
    device->completed(transfer, status);
    transfer_free(transfer);
}

/* Hands what the firmware gave to the oldest transfer of the queue. False on a NAK. */
static bool pass_in(UsbDevice *device, GQueue *queue, const uint8_t *packet, int size)
{
    if (size == USB_NAK)
        return false;

    UsbTransfer *transfer = g_queue_peek_head(queue);
    size_t room = transfer->length - transfer->moved;
    g_byte_array_append(transfer->data, packet, MIN((size_t)size, room));
    transfer->moved = transfer->data->len;
    device->answered = true;
    if ((size_t)size >= room || (unsigned)size < usb_endpoint_size(&device->model))
        complete(device, g_queue_pop_head(queue), (size_t)size > room ? -EOVERFLOW : 0);
    return true;
}

static bool move_in(UsbDevice *device, unsigned interface)
{
    GQueue *queue = &device->reads[interface];
    uint8_t packet[USB_HIGH_SPEED_PACKET];
    return queue->length > 0 &&
           pass_in(device, queue, packet,
                   device->model.firmware->give(device->firmware, interface, packet));
}

static bool move_trace(UsbDevice *device)
{
    GQueue *queue = &device->trace_reads;
    uint8_t packet[USB_HIGH_SPEED_PACKET];
    return queue->length > 0 &&
           pass_in(device, queue, packet,
                   device->model.firmware->give_trace(device->firmware, packet));
}

/* Moves one packet of the oldest OUT transfer. False on a NAK. */
static bool move_out(UsbDevice *device, unsigned interface)
{
    GQueue *queue = &device->writes[interface];
    UsbTransfer *transfer = g_queue_peek_head(queue);
    if (!transfer)
        return false;

    size_t full = usb_endpoint_size(&device->model);
    size_t size = MIN(transfer->data->len - transfer->moved, full);
    const uint8_t *packet = size ? transfer->data->data + transfer->moved : (const uint8_t *)"";
    if (!device->model.firmware->take(device->firmware, interface, packet, size))
        return false;

    transfer->moved += size;
    if (size < full || (transfer->moved == transfer->data->len && !transfer->add_zero_packet))
        complete(device, g_queue_pop_head(queue), 0);
    return true;
}

void usb_device_poll(UsbDevice *device)
{
    if (device->polling)
        return;
    device->polling = true;
    const UsbFirmware *firmware = device->model.firmware;
    for (bool moved = true; moved;) {
        moved = firmware->resume && firmware->resume(device->firmware);
        moved |= move_trace(device);
        for (unsigned i = 0; i < USB_MAX_INTERFACES; i++) {
            while (move_in(device, i) || move_out(device, i))
                moved = true;
        }
    }
    device->polling = false;
}

static bool answer_standard_request(UsbDevice *device, const UsbSetup *setup, GByteArray *answer)
{
    switch (setup->request) {
    case USB_REQ_GET_DESCRIPTOR:
        return usb_describe(&device->model, setup, answer);
    case USB_REQ_GET_CONFIGURATION:
        append_le(answer, 1, 1);
        return true;
    case USB_REQ_GET_STATUS:
        append_le(answer, 2, 0);
        return true;
    default:
        return false;
    }
}

static bool answer_vendor_request(UsbDevice *device, const UsbSetup *setup, GByteArray *answer)
{
    const UsbFirmware *firmware = device->model.firmware;
    uint8_t data[USB_FULL_SPEED_PACKET];
    int size = firmware->control ? firmware->control(device->firmware, setup, data) : USB_STALL;
    if (size == USB_STALL) {
        breach(device->bench->breaches, "USB: the probe has no vendor request 0x%02x",
               setup->request);
        return false;
    }
    g_byte_array_append(answer, data, size);
    return true;
}

static int run_control_transfer(UsbDevice *device, UsbTransfer *transfer)
{
    GByteArray *data = transfer->data;
    if (data->len < SETUP_SIZE)
        return -EINVAL;
    UsbSetup setup = {data->data[0], data->data[1], load_le(data->data + 2, 2),
                      load_le(data->data + 4, 2), load_le(data->data + 6, 2)};

    g_byte_array_set_size(data, 0);
    bool known = (setup.type & USB_TYPE_MASK) == USB_TYPE_STANDARD
                     ? answer_standard_request(device, &setup, data)
                     : answer_vendor_request(device, &setup, data);
    g_byte_array_set_size(data, known ? MIN(data->len, MIN(setup.length, transfer->length)) : 0);
    transfer->moved = data->len;
    return known ? 0 : -EPIPE;
}

/* In lockstep a link cannot tell when the host of a probe without a packet count sent a request.
 * It counts as having waited for the last reply that it read. */
static void charge_round_trip(UsbDevice *device)
{
    if (device->answered && device->bench->timeline->lockstep && !device->model.packet_count)
        wire_wait(device->bench->wire, device->round_trip);
    device->answered = false;
}

void usb_device_submit(UsbDevice *device, UsbTransfer transfer)
{
    UsbTransfer *pending = g_memdup2(&transfer, sizeof transfer);
    int number = usb_device_interface(device, transfer.endpoint);
    if (number < 0) {
        complete(device, pending, run_control_transfer(device, pending));
    } else if (device->model.interfaces[number]->class == USB_CLASS_MASS_STORAGE) {
        breach(device->bench->breaches, "USB: a transfer went to the probe's disk drive");
        complete(device, pending, -EPIPE);
    } else if (transfer.endpoint == device->model.interfaces[number]->endpoints[2]) {
        g_queue_push_tail(&device->trace_reads, pending);
    } else if (transfer.endpoint & USB_DIR_IN) {
        g_queue_push_tail(&device->reads[number], pending);
    } else {
        charge_round_trip(device);
        g_queue_push_tail(&device->writes[number], pending);
    }
    usb_device_poll(device);
}

/* Takes one of the owner's transfers out of its queue: that with the given id, or any for NULL. */
static UsbTransfer *withdraw(UsbDevice *device, const void *owner, const uint64_t *id)
{
    GQueue *queues[] = {&device->reads[0], &device->reads[1], &device->writes[0],
                        &device->writes[1], &device->trace_reads};
    G_STATIC_ASSERT(G_N_ELEMENTS(queues) == 2 * USB_MAX_INTERFACES + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++) {
        for (GList *link = queues[i]->head; link; link = link->next) {
            UsbTransfer *transfer = link->data;
            if (transfer->owner == owner && (!id || transfer->id == *id)) {
                g_queue_delete_link(queues[i], link);
                return transfer;
            }
        }
    }
    return NULL;
}

void usb_device_discard(UsbDevice *device, const void *owner, uint64_t id)
{
    UsbTransfer *transfer = withdraw(device, owner, &id);
    if (transfer)
        complete(device, transfer, -ENOENT);
}

void usb_device_abandon(UsbDevice *device, const void *owner)
{
    for (UsbTransfer *transfer; (transfer = withdraw(device, owner, NULL));)
        transfer_free(transfer);
}

unsigned usb_device_reads(const UsbDevice *device, unsigned interface)
{
    return device->reads[interface].length;
}

size_t usb_device_read_room(const UsbDevice *device, unsigned interface)
{
    size_t room = 0;
    for (const GList *link = device->reads[interface].head; link; link = link->next) {
        const UsbTransfer *transfer = link->data;
        room += transfer->length - transfer->moved;
    }
    return room;
}

HostLink *usb_device_new_link(UsbDevice *device, HostLinkDeliver *deliver, void *context)
{
    unsigned count = device->model.packet_count;
    HostLinkModel model = {
        .latency = !count && device->bench->timeline->lockstep ? 0 : device->round_trip,
        .frame = device->frame,
        .depth = count ? count : STREAM_DEPTH,
        .throttles = true,
    };
    return host_link_new(device->bench, model, deliver, context);
}

GByteArray *usb_device_pass_reply(UsbDevice *device, const uint8_t *reply, size_t size)
{
    GByteArray *copy = g_byte_array_append(g_byte_array_sized_new(size), reply, size);
    switch (++device->replies == device->spoil_at ? device->spoil : SPOIL_NOTHING) {
    case SPOIL_NOTHING:
        break;
    case SPOIL_SHORT:
        g_byte_array_set_size(copy, size / 2);
        break;
    case SPOIL_OVERSIZED:
        for (unsigned i = 0; i <= device->model.packet_size; i++)
            append_le(copy, 1, SURPLUS_BYTE);
        break;
    case SPOIL_GARBLED:
        for (size_t i = 0; i < size; i++)
            copy->data[i] ^= UINT8_MAX;
        break;
    case SPOIL_SILENT:
        g_byte_array_set_size(copy, 0);
        break;
    }
    return copy;
}
