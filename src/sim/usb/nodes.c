/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/nodes.h"

#include "base/error.h"
#include "sim/usb/admin.h"
#include "sim/usb/descriptors.h"
#include "sim/usb/message.h"

#include <errno.h>
#include <glib-unix.h>
#include <linux/usb/ch9.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef enum {
    NODE_NONE, /* not opened: the connection is only good for calls */
    NODE_USBFS,
    NODE_HIDRAW,
} NodeKind;

typedef struct {
    UsbNodes *nodes;
    int fd;
    guint input_watch, output_watch;
    GQueue backlog; /* of GBytes that the socket had no room for */
    NodeKind kind;
    uint64_t id;
} Client;

struct UsbNodes {
    UsbDevice *device;
    char *path;
    int listener;
    guint watch;
    GList *clients;
    uint64_t last_id, last_unplugged_id;
    uint64_t claims[USB_MAX_INTERFACES]; /* the id of the node that holds each, or 0 */
    UsbAccess access;
    union {
        UsbMessage header;
        uint8_t bytes[sizeof(UsbMessage) + USB_MAX_TRANSFER];
    } input;
};

static gboolean send_backlog(int fd, G_GNUC_UNUSED GIOCondition condition, void *context)
{
    Client *client = context;
    for (GBytes *message; (message = g_queue_peek_head(&client->backlog));) {
        size_t size;
        const void *bytes = g_bytes_get_data(message, &size);
        /* Any other error means that the client has left, which its input will show. */
        if (send(fd, bytes, size, MSG_NOSIGNAL) < 0 && errno == EAGAIN)
            return G_SOURCE_CONTINUE;
        g_bytes_unref(g_queue_pop_head(&client->backlog));
    }
    client->output_watch = 0;
    return G_SOURCE_REMOVE;
}

/* Never blocks. `header` is NULL for a bare report. */
static void post(Client *client, const UsbMessage *header, const void *payload, size_t size)
{
    GByteArray *message = g_byte_array_sized_new(sizeof *header + size);
    if (header)
        g_byte_array_append(message, (const uint8_t *)header, sizeof *header);
    g_byte_array_append(message, payload, size);
    g_queue_push_tail(&client->backlog, g_byte_array_free_to_bytes(message));
    if (!client->output_watch && send_backlog(client->fd, G_IO_OUT, client))
        client->output_watch = g_unix_fd_add(client->fd, G_IO_OUT, send_backlog, client);
}

static GByteArray *copy_of(const uint8_t *bytes, size_t size)
{
    return g_byte_array_append(g_byte_array_sized_new(size), bytes, size);
}

/* While a hidraw node is open, the kernel always has a read pending. */
static void await_report(Client *client)
{
    UsbDevice *device = client->nodes->device;
    usb_device_submit(device, (UsbTransfer){.owner = client,
                                            .endpoint = device->model.interfaces[0]->endpoints[0],
                                            .length = device->model.packet_size,
                                            .data = g_byte_array_new()});
}

static void write_report(Client *client, const uint8_t *report, size_t size)
{
    UsbDevice *device = client->nodes->device;
    if (report[0] != 0 || size != device->model.packet_size + 1) {
        breach(device->bench->breaches, "HID: a write must be report number 0 and %u bytes",
               device->model.packet_size);
        return;
    }
    usb_device_submit(device, (UsbTransfer){.owner = client,
                                            .endpoint = device->model.interfaces[0]->endpoints[1],
                                            .data = copy_of(report + 1, size - 1)});
}

static void completed(const UsbTransfer *transfer, int status)
{
    Client *client = transfer->owner;
    bool came_in = !transfer->endpoint || transfer->endpoint & USB_DIR_IN;
    if (client->kind == NODE_USBFS) {
        UsbMessage header = {
            .id = transfer->id, .kind = USB_SUBMIT, .status = status, .length = transfer->moved};
        post(client, &header, transfer->data->data, came_in ? transfer->moved : 0);
    } else if (came_in) {
        if (transfer->moved)
            post(client, NULL, transfer->data->data, transfer->moved);
        await_report(client);
    }
}

static int claim(UsbNodes *nodes, unsigned interface, uint64_t id)
{
    if (interface >= USB_MAX_INTERFACES || !nodes->device->model.interfaces[interface])
        return -ENOENT;
    if (nodes->access.busy || (nodes->claims[interface] && nodes->claims[interface] != id))
        return -EBUSY;
    nodes->claims[interface] = id;
    return 0;
}

static int release(UsbNodes *nodes, unsigned interface, uint64_t id)
{
    if (interface >= USB_MAX_INTERFACES || nodes->claims[interface] != id)
        return -EINVAL;
    nodes->claims[interface] = 0;
    return 0;
}

/* Like the kernel, claims the endpoint's interface if the program has not. */
static int submit(Client *client, const UsbMessage *header, const uint8_t *payload, size_t size)
{
    UsbDevice *device = client->nodes->device;
    if (client->kind != NODE_USBFS)
        return -EBADF;
    int interface = usb_device_interface(device, header->number);
    int status = header->number ? claim(client->nodes, interface, client->id) : 0;
    if (status == 0)
        usb_device_submit(device, (UsbTransfer){.owner = client,
                                                .id = header->id,
                                                .endpoint = header->number,
                                                .length = header->length,
                                                .add_zero_packet = header->add_zero_packet,
                                                .data = copy_of(payload, size)});
    return status;
}

static void open_node(Client *client, NodeKind kind)
{
    UsbNodes *nodes = client->nodes;
    const UsbModel *model = &nodes->device->model;
    g_autoptr(GByteArray) reports = g_byte_array_new();
    UsbMessage answer = {0};
    if (nodes->access.unplugged || (kind == NODE_HIDRAW && !usb_is_hid(model))) {
        answer.status = -ENODEV;
    } else if (nodes->access.denied) {
        answer.status = -EACCES;
    } else {
        client->kind = kind;
        client->id = answer.id = ++nodes->last_id;
    }
    if (client->kind == NODE_HIDRAW)
        usb_describe_reports(model, reports);
    post(client, &answer, reports->data, reports->len);
    if (client->kind == NODE_HIDRAW)
        await_report(client);
}

static void administer(Client *client, const uint8_t *request, size_t size)
{
    UsbNodes *nodes = client->nodes;
    g_autofree char *text = usb_administer(nodes->device, &nodes->access, request, size);
    usb_nodes_set_plugged(nodes, !nodes->access.unplugged);
    post(client, &(UsbMessage){.status = text ? 0 : -EINVAL}, text, text ? strlen(text) : 0);
}

/* A call comes on a connection of its own, so it may name a node that was unplugged. */
static int call(UsbNodes *nodes, const UsbMessage *header)
{
    if (header->id <= nodes->last_unplugged_id)
        return -ENODEV;
    if (header->kind == USB_CLAIM)
        return claim(nodes, header->number, header->id);
    if (header->kind == USB_RELEASE)
        return release(nodes, header->number, header->id);
    usb_device_reset(nodes->device);
    return 0;
}

static void serve(Client *client, const UsbMessage *header, const uint8_t *payload, size_t size)
{
    UsbNodes *nodes = client->nodes;
    UsbMessage answer = {.id = header->id, .kind = header->kind};
    switch (header->kind) {
    case USB_OPEN_USBFS:
    case USB_OPEN_HIDRAW:
        open_node(client, header->kind == USB_OPEN_USBFS ? NODE_USBFS : NODE_HIDRAW);
        return;
    case USB_ADMINISTER:
        administer(client, payload, size);
        return;
    case USB_DISCARD:
        usb_device_discard(nodes->device, client, header->id);
        return;
    case USB_SUBMIT:
        answer.status = submit(client, header, payload, size);
        if (answer.status == 0)
            return;
        break;
    case USB_CLAIM:
    case USB_RELEASE:
    case USB_RESET:
        answer.status = call(nodes, header);
        break;
    default:
        answer.status = -ENOTTY;
    }
    post(client, &answer, NULL, 0);
}

static void hang_up(Client *client)
{
    UsbNodes *nodes = client->nodes;
    usb_device_abandon(nodes->device, client);
    for (unsigned i = 0; i < USB_MAX_INTERFACES; i++)
        release(nodes, i, client->id);
    nodes->clients = g_list_remove(nodes->clients, client);
    g_source_remove(client->input_watch);
    g_clear_handle_id(&client->output_watch, g_source_remove);
    g_queue_clear_full(&client->backlog, (GDestroyNotify)g_bytes_unref);
    close(client->fd);
    g_free(client);
}

/* One message a turn, so that replies which fall due are not kept waiting. */
static gboolean receive(int fd, G_GNUC_UNUSED GIOCondition condition, void *context)
{
    Client *client = context;
    uint8_t *bytes = client->nodes->input.bytes;
    const UsbMessage *header = &client->nodes->input.header;
    ssize_t size = recv(fd, bytes, sizeof client->nodes->input, 0);
    if (size > 0 && client->kind == NODE_HIDRAW)
        write_report(client, bytes, size);
    else if (size >= (ssize_t)sizeof *header)
        serve(client, header, bytes + sizeof *header, size - sizeof *header);
    else if (size >= 0 || errno != EAGAIN)
        hang_up(client);
    return G_SOURCE_CONTINUE;
}

static gboolean admit(int listener, G_GNUC_UNUSED GIOCondition condition, void *context)
{
    UsbNodes *nodes = context;
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return G_SOURCE_CONTINUE;
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){USB_MAX_TRANSFER}, sizeof(int));

    Client *client = g_new0(Client, 1);
    client->nodes = nodes;
    client->fd = fd;
    client->input_watch = g_unix_fd_add(fd, G_IO_IN | G_IO_HUP | G_IO_ERR, receive, client);
    nodes->clients = g_list_prepend(nodes->clients, client);
    return G_SOURCE_CONTINUE;
}

static int listen_at(const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        error_set(error, ERROR_INVALID, "the socket path %s is too long", path);
        return -1;
    }
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0) {
        error_set(error, ERROR_INVALID, "cannot listen at %s: %s", path, g_strerror(errno));
        close(fd);
        return -1;
    }
    return fd;
}

UsbNodes *usb_nodes_new(const Bench *bench, const UsbModel *model, const char *path, GError **error)
{
    int listener = listen_at(path, error);
    if (listener < 0)
        return NULL;
    UsbNodes *nodes = g_new0(UsbNodes, 1);
    nodes->device = usb_device_new(bench, model, completed);
    nodes->path = g_strdup(path);
    nodes->listener = listener;
    nodes->watch = g_unix_fd_add(listener, G_IO_IN, admit, nodes);
    return nodes;
}

void usb_nodes_free(UsbNodes *nodes)
{
    if (!nodes)
        return;
    while (nodes->clients)
        hang_up(nodes->clients->data);
    g_source_remove(nodes->watch);
    close(nodes->listener);
    unlink(nodes->path);
    usb_device_free(nodes->device);
    g_free(nodes->path);
    g_free(nodes);
}

void usb_nodes_set_plugged(UsbNodes *nodes, bool plugged)
{
    nodes->access.unplugged = !plugged;
    if (plugged)
        return;
    nodes->last_unplugged_id = nodes->last_id;
    g_autoptr(GList) clients = g_list_copy(nodes->clients);
    for (GList *link = clients; link; link = link->next) {
        Client *client = link->data;
        if (client->kind != NODE_NONE)
            hang_up(client);
    }
    usb_device_reset(nodes->device);
}
