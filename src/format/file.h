/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole files in and out. Errors give the cause and leave naming the file to the caller. */
#pragma once

#include "base/error.h"

/* Undoes gzip compression, if any. Refuses more than 256 MiB, counted after that. */
GBytes *file_read(const char *path, GError **error);

/* Whether `path` is a pipe, a device or the like, beside which no other file belongs. */
bool file_is_special(const char *path);

/* Whether file_write() can be expected to work. Changes no file. */
bool file_check_writable(const char *path, GError **error);

/* Replaces a regular file atomically, through symbolic links. A pipe or device is written to. */
bool file_write(const char *path, GBytes *content, GError **error);
