/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files that firmware may use: the console, and regular files within one folder. A failure
 * returns -1 and sets errno.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Always open, beside the handles that host_open() gives. */
enum {
    HOST_INPUT = 1, /* a handle is never 0 */
    HOST_OUTPUT,
    HOST_ERRORS,
};

typedef struct HostFiles HostFiles;

HostFiles *host_files_new(void);
void host_files_free(HostFiles *files);
void host_files_close_all(HostFiles *files);

/* At first the working folder. */
const char *host_files_folder(const HostFiles *files);
void host_files_set_folder(HostFiles *files, const char *folder);

/* `mode` counts through fopen()'s r, rb, r+, r+b, w ... a+b. */
int host_open(HostFiles *files, const char *name, uint64_t mode);
int host_close(HostFiles *files, uint64_t handle);

/* Fails with EAGAIN rather than wait for the console. */
ssize_t host_read(HostFiles *files, uint64_t handle, void *bytes, size_t size);
ssize_t host_write(HostFiles *files, uint64_t handle, const void *bytes, size_t size);

int host_seek(HostFiles *files, uint64_t handle, uint64_t position);
off_t host_length(HostFiles *files, uint64_t handle);
int host_is_console(HostFiles *files, uint64_t handle);

int host_remove(HostFiles *files, const char *name);
int host_rename(HostFiles *files, const char *old_name, const char *new_name);
