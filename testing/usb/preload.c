/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded ahead of umockdev, which supplies sysfs: answers a program's usbfs and hidraw nodes
 * from emulated probes. A node is a link to a simulator's socket under $UMOCKDEV_DIR/nodes, and an
 * open node is a connection to it. Real nodes are never reached. */
#include "sim/usb/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/hidraw.h>
#include <linux/usb/ch9.h>
#include <linux/usbdevice_fs.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#define USBFS_PREFIX "/dev/bus/usb/"
#define HIDRAW_PREFIX "/dev/hidraw"

enum {
    MAX_DESCRIPTORS = 1024,
    HIDRAW_MAJOR = 240, /* as in harness/usb.py */
    SETUP_SIZE = 8,
};

typedef struct {
    struct sockaddr_un address;
    bool is_hidraw;
    unsigned minor;
    uint64_t id;
    size_t payload_size;
    struct {
        UsbMessage header;
        uint8_t payload[USB_MAX_TRANSFER]; /* a hidraw node keeps its report descriptor here */
    } input;
} Node;

static Node *_Atomic nodes[MAX_DESCRIPTORS];

/* The function that this library hides. Other libraries may call before a constructor would run. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #function);                                                    \
        (__typeof__(&(function)))next;                                                             \
    })

static Node *find_node(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS ? nodes[fd] : NULL;
}

static bool is_usbfs(int fd)
{
    const Node *node = find_node(fd);
    return node && !node->is_hidraw;
}

static int refuse(int code)
{
    errno = code;
    return -1;
}

static int post(int fd, UsbMessage header, void *payload, size_t size)
{
    struct iovec parts[] = {{&header, sizeof header}, {payload, size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) < 0 ? refuse(ENODEV) : 0;
}

/* Sends a request on a new connection and waits for its answer. Returns the connection, or -1. */
static int dial(const Node *node, UsbMessage request, void *answer, size_t *size)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){USB_MAX_TRANSFER}, sizeof(int));

    int status = -ENODEV;
    if (connect(fd, (const struct sockaddr *)&node->address, sizeof node->address) < 0) {
        status = errno == ECONNREFUSED ? -EACCES : -ENOENT; /* a hub's node is a plain file */
    } else if (post(fd, request, NULL, 0) == 0) {
        ssize_t received = TEMP_FAILURE_RETRY(recv(fd, answer, *size, 0));
        status = received > 0 ? ((UsbMessage *)answer)->status : -ENODEV;
        *size = received;
    }
    if (status == 0)
        return fd;
    close(fd);
    return refuse(-status);
}

static int call(const Node *node, UsbMessageKind kind, unsigned number)
{
    UsbMessage message = {.id = node->id, .kind = kind, .number = number};
    int fd = dial(node, message, &message, &(size_t){sizeof message});
    if (fd < 0)
        return refuse(errno == ENOENT && access(node->address.sun_path, F_OK) ? ENODEV : errno);
    return close(fd);
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_node_path(const char *path)
{
    return has_prefix(path, USBFS_PREFIX) || has_prefix(path, HIDRAW_PREFIX);
}

static int open_node(const char *path)
{
    Node *node = calloc(1, sizeof *node);
    if (!node)
        return -1;
    node->address.sun_family = AF_UNIX;
    snprintf(node->address.sun_path, sizeof node->address.sun_path, "%s/nodes%s",
             getenv("UMOCKDEV_DIR"), path);
    node->is_hidraw = has_prefix(path, HIDRAW_PREFIX);
    if (node->is_hidraw)
        node->minor = strtoul(path + strlen(HIDRAW_PREFIX), NULL, 10);

    size_t size = sizeof node->input;
    UsbMessage request = {.kind = node->is_hidraw ? USB_OPEN_HIDRAW : USB_OPEN_USBFS};
    int fd = dial(node, request, &node->input, &size);
    if (fd >= MAX_DESCRIPTORS) {
        close(fd);
        fd = refuse(EMFILE);
    }
    if (fd < 0) {
        free(node);
        return -1;
    }
    node->id = node->input.header.id;
    node->payload_size = size - sizeof request;
    nodes[fd] = node;
    return fd;
}

static int submit(int fd, struct usbdevfs_urb *urb)
{
    if (urb->buffer_length > USB_MAX_TRANSFER)
        return refuse(ENOMEM);
    bool control = urb->type == USBDEVFS_URB_TYPE_CONTROL;
    UsbMessage header = {
        .id = (uintptr_t)urb,
        .kind = USB_SUBMIT,
        .number = control ? 0 : urb->endpoint,
        .length = urb->buffer_length - (control ? SETUP_SIZE : 0),
        .add_zero_packet = urb->flags & USBDEVFS_URB_ZERO_PACKET,
    };
    return post(fd, header, urb->buffer, header.number & USB_DIR_IN ? 0 : urb->buffer_length);
}

static int reap(int fd, Node *node, struct usbdevfs_urb **reaped)
{
    ssize_t size = recv(fd, &node->input, sizeof node->input, MSG_DONTWAIT);
    if (size <= 0)
        return refuse(size < 0 && errno == EAGAIN ? EAGAIN : ENODEV);

    const UsbMessage *header = &node->input.header;
    struct usbdevfs_urb *urb = (struct usbdevfs_urb *)(uintptr_t)header->id;
    size_t offset = urb->type == USBDEVFS_URB_TYPE_CONTROL ? SETUP_SIZE : 0;
    if ((size_t)size > sizeof *header)
        memcpy((uint8_t *)urb->buffer + offset, node->input.payload, size - sizeof *header);
    urb->status = header->status;
    urb->actual_length = header->length;
    *reaped = urb;
    return 0;
}

static int usbfs_ioctl(int fd, Node *node, unsigned request, void *argument)
{
    switch (request) {
    case USBDEVFS_SUBMITURB:
        return submit(fd, argument);
    case USBDEVFS_REAPURBNDELAY:
        return reap(fd, node, argument);
    case USBDEVFS_DISCARDURB:
        return post(fd, (UsbMessage){.id = (uintptr_t)argument, .kind = USB_DISCARD}, NULL, 0);
    case USBDEVFS_CLAIMINTERFACE:
        return call(node, USB_CLAIM, *(unsigned *)argument);
    case USBDEVFS_RELEASEINTERFACE:
        return call(node, USB_RELEASE, *(unsigned *)argument);
    case USBDEVFS_RESET:
        return call(node, USB_RESET, 0);
    case USBDEVFS_GET_CAPABILITIES:
        *(uint32_t *)argument = USBDEVFS_CAP_ZERO_PACKET | USBDEVFS_CAP_NO_PACKET_SIZE_LIM |
                                USBDEVFS_CAP_BULK_SCATTER_GATHER |
                                USBDEVFS_CAP_REAP_AFTER_DISCONNECT;
        return 0;
    case USBDEVFS_SETCONFIGURATION:
    case USBDEVFS_SETINTERFACE:
    case USBDEVFS_CLEAR_HALT:
        return 0;
    case USBDEVFS_GETDRIVER:
    case USBDEVFS_IOCTL:
        return refuse(ENODATA); /* no kernel driver is bound */
    default:
        return refuse(ENOTTY);
    }
}

static int hidraw_ioctl(const Node *node, unsigned request, void *argument)
{
    struct hidraw_report_descriptor *descriptor = argument;
    switch (request) {
    case HIDIOCGRDESCSIZE:
        *(int *)argument = node->payload_size;
        return 0;
    case HIDIOCGRDESC:
        memcpy(descriptor->value, node->input.payload,
               descriptor->size < node->payload_size ? descriptor->size : node->payload_size);
        return 0;
    default:
        return refuse(ENOTTY);
    }
}

/* What follows replaces the C library's functions, whose parameter names are reserved. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return is_node_path(path) ? open_node(path) : NEXT(open)(path, flags, mode);
}

/* What open() becomes under _FORTIFY_SOURCE. */
int __open_2(const char *path, int flags);
int __open_2(const char *path, int flags)
{
    return open(path, flags);
}

int close(int fd)
{
    Node *node = find_node(fd);
    if (node) {
        nodes[fd] = NULL;
        free(node);
    }
    return NEXT(close)(fd);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    Node *node = find_node(fd);
    if (!node)
        return NEXT(ioctl)(fd, request, argument);
    return node->is_hidraw ? hidraw_ioctl(node, request, argument)
                           : usbfs_ioctl(fd, node, request, argument);
}

/* A usbfs node is writable when a transfer can be reaped, which is when its socket is readable. */
int poll(struct pollfd *fds, nfds_t count, int timeout)
{
    for (nfds_t i = 0; i < count; i++) {
        if (is_usbfs(fds[i].fd) && fds[i].events == POLLOUT)
            fds[i].events = POLLRDNORM;
    }
    int ready = NEXT(poll)(fds, count, timeout);
    for (nfds_t i = 0; i < count; i++) {
        if (is_usbfs(fds[i].fd) && fds[i].events == POLLRDNORM) {
            fds[i].events = POLLOUT;
            if (fds[i].revents)
                fds[i].revents = fds[i].revents & POLLHUP ? POLLERR | POLLHUP : POLLOUT;
        }
    }
    return ready;
}

/* hidapi finds an open device's strings through its device number. */
int fstat(int fd, struct stat *status)
{
    const Node *node = find_node(fd);
    int result = NEXT(fstat)(fd, status);
    if (result == 0 && node && node->is_hidraw) {
        status->st_mode = S_IFCHR | (status->st_mode & ~S_IFMT);
        status->st_rdev = makedev(HIDRAW_MAJOR, node->minor);
    }
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
