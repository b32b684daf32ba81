/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/semihosting/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_OPEN_FILES 128
#define FIRST_FILE (HOST_ERRORS + 1)
#define CLOSED (-1)

/* The parts of a mode. Its lowest bit means binary, which makes no difference here. */
#define MODE_UPDATE 2
#define MODES_PER_ACCESS 4

/* The magic, and the bits for SYS_EXIT_EXTENDED and for separate stdout and stderr. */
#define FEATURES "SHFB\x03"

struct HostFiles {
    char *folder;
    int descriptors[MAX_OPEN_FILES];
    GString *unshown; /* the start of a character or a line ending, on its way to a terminal */
};

static int refuse(int reason)
{
    errno = reason;
    return -1;
}

HostFiles *host_files_new(void)
{
    HostFiles *files = g_new(HostFiles, 1);
    files->folder = g_strdup(".");
    files->unshown = g_string_new(NULL);
    for (unsigned i = 0; i < MAX_OPEN_FILES; i++)
        files->descriptors[i] = CLOSED;
    return files;
}

void host_files_close_all(HostFiles *files)
{
    for (unsigned i = 0; i < MAX_OPEN_FILES; i++)
        host_close(files, FIRST_FILE + i);
}

void host_files_free(HostFiles *files)
{
    host_files_close_all(files);
    g_string_free(files->unshown, true);
    g_free(files->folder);
    g_free(files);
}

const char *host_files_folder(const HostFiles *files)
{
    return files->folder;
}

void host_files_set_folder(HostFiles *files, const char *folder)
{
    g_free(files->folder);
    files->folder = g_strdup(folder);
}

static bool is_within(const char *path, const char *folder)
{
    g_autofree char *inner = g_build_filename(path, "/", NULL);
    g_autofree char *outer = g_build_filename(folder, "/", NULL);
    return g_str_has_prefix(inner, outer);
}

/* The real path of as much as exists, so that no error tells what lies outside. */
static char *resolve_existing(const char *path)
{
    g_autofree char *head = g_strdup(path);
    char *real, *slash;
    while (!(real = realpath(head, NULL)) && errno == ENOENT && (slash = strrchr(head, '/')))
        *slash = '\0';
    return real;
}

/* A path that is safe to use without following a link at its end; or NULL, with errno set. */
static char *confine(const HostFiles *files, const char *name, bool follow_link)
{
    g_autofree char *base = realpath(files->folder, NULL);
    if (!base)
        return NULL;
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(base, name, NULL);
    g_autofree char *real = follow_link ? realpath(path, NULL) : NULL;
    const char *chosen = real ? real : path;
    g_autofree char *parent = g_path_get_dirname(chosen);
    g_autofree char *real_parent = resolve_existing(parent);
    if (real_parent && is_within(real_parent, base))
        return g_strdup(chosen);
    g_warning("semihosting: '%s' is not inside the base folder %s", name, base);
    errno = EACCES;
    return NULL;
}

static int open_regular(const HostFiles *files, const char *name, int flags)
{
    g_autofree char *path = confine(files, name, true);
    if (!path)
        return -1;
    /* A pipe or a device could hold up the server. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return refuse(S_ISDIR(status.st_mode) ? EISDIR : EACCES);
    return open(path, flags | O_NOFOLLOW | O_CLOEXEC, 0666);
}

static int open_features(void)
{
    int descriptor = memfd_create("semihosting-features", MFD_CLOEXEC);
    if (descriptor < 0 || pwrite(descriptor, FEATURES, strlen(FEATURES), 0) > 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int host_open(HostFiles *files, const char *name, uint64_t mode)
{
    static const struct {
        int direction, effects, console;
    } accesses[] = {
        {O_RDONLY, 0, HOST_INPUT},
        {O_WRONLY, O_CREAT | O_TRUNC, HOST_OUTPUT},
        {O_WRONLY, O_CREAT | O_APPEND, HOST_ERRORS},
    };
    uint64_t access = mode / MODES_PER_ACCESS;
    if (access >= G_N_ELEMENTS(accesses))
        return refuse(EINVAL);
    if (g_str_equal(name, ":tt"))
        return accesses[access].console;

    unsigned slot = 0;
    while (slot < MAX_OPEN_FILES && files->descriptors[slot] != CLOSED)
        slot++;
    if (slot == MAX_OPEN_FILES)
        return refuse(EMFILE);
    int flags =
        (mode & MODE_UPDATE ? O_RDWR : accesses[access].direction) | accesses[access].effects;
    if (g_str_equal(name, ":semihosting-features"))
        files->descriptors[slot] = flags == O_RDONLY ? open_features() : refuse(EACCES);
    else
        files->descriptors[slot] = open_regular(files, name, flags);
    return files->descriptors[slot] == CLOSED ? -1 : FIRST_FILE + (int)slot;
}

static bool is_console(uint64_t handle)
{
    return handle >= HOST_INPUT && handle < FIRST_FILE;
}

/* CLOSED for a bad handle, on which every system call fails with EBADF. */
static int descriptor_of(const HostFiles *files, uint64_t handle)
{
    return handle - FIRST_FILE < MAX_OPEN_FILES ? files->descriptors[handle - FIRST_FILE] : CLOSED;
}

int host_close(HostFiles *files, uint64_t handle)
{
    int descriptor = descriptor_of(files, handle);
    if (descriptor == CLOSED)
        return is_console(handle) ? 0 : refuse(EBADF);
    files->descriptors[handle - FIRST_FILE] = CLOSED;
    return close(descriptor);
}

ssize_t host_read(HostFiles *files, uint64_t handle, void *bytes, size_t size)
{
    if (handle != HOST_INPUT)
        return read(descriptor_of(files, handle), bytes, size);
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) <= 0)
        return refuse(EAGAIN);
    return read(STDIN_FILENO, bytes, size);
}

/* How many bytes at the end may yet become a character, or a CR LF. */
static size_t count_unfinished(const GString *text)
{
    const char *end = text->str + text->len;
    const char *last = g_utf8_find_prev_char(text->str, end);
    bool unfinished = last && ((*last == '\r' && last + 1 == end) ||
                               g_utf8_get_char_validated(last, end - last) == (gunichar)-2);
    return unfinished ? end - last : 0;
}

static void show_on_terminal(GString *unshown, FILE *stream, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i])
            g_string_append_c(unshown, bytes[i]);
    }
    g_autofree char *ready = g_strndup(unshown->str, unshown->len - count_unfinished(unshown));
    g_autofree char *safe = text_for_terminal(ready);
    fputs(safe, stream);
    g_string_erase(unshown, 0, strlen(ready));
}

ssize_t host_write(HostFiles *files, uint64_t handle, const void *bytes, size_t size)
{
    if (handle != HOST_OUTPUT && handle != HOST_ERRORS)
        return write(descriptor_of(files, handle), bytes, size);
    FILE *stream = handle == HOST_OUTPUT ? stdout : stderr;
    if (isatty(fileno(stream)))
        show_on_terminal(files->unshown, stream, bytes, size);
    else
        size = fwrite(bytes, 1, size, stream);
    return fflush(stream) == 0 ? (ssize_t)size : -1;
}

int host_seek(HostFiles *files, uint64_t handle, uint64_t position)
{
    if (is_console(handle))
        return refuse(ESPIPE);
    return lseek(descriptor_of(files, handle), position, SEEK_SET) < 0 ? -1 : 0;
}

off_t host_length(HostFiles *files, uint64_t handle)
{
    struct stat status;
    if (is_console(handle))
        return 0;
    return fstat(descriptor_of(files, handle), &status) < 0 ? -1 : status.st_size;
}

int host_is_console(HostFiles *files, uint64_t handle)
{
    if (is_console(handle))
        return 1;
    return descriptor_of(files, handle) == CLOSED ? refuse(EBADF) : 0;
}

int host_remove(HostFiles *files, const char *name)
{
    g_autofree char *path = confine(files, name, false);
    return path ? unlink(path) : -1;
}

int host_rename(HostFiles *files, const char *old_name, const char *new_name)
{
    g_autofree char *old_path = confine(files, old_name, false);
    g_autofree char *new_path = old_path ? confine(files, new_name, false) : NULL;
    return new_path ? rename(old_path, new_path) : -1;
}
