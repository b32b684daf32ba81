/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole files in and out. Errors give the cause and leave naming the file to the caller. */
#pragma once

#include "base/error.h"

#define STANDARD_OUTPUT "-"

/* Undoes gzip compression, if any. Refuses more than 256 MiB, counted after that. */
GBytes *file_read(const char *path, GError **error);

/* Whether `path` is a pipe, a device or the like, beside which no other file belongs. */
bool file_is_special(const char *path);

/* STANDARD_OUTPUT, or one of the system's names for it. */
bool file_is_standard_output(const char *path);

/* Fails if `path` is the same regular file as one of `inputs`, a list that ends with NULL. */
bool file_check_not_input(const char *path, const char *const *inputs, GError **error);

/* Fails for an ELF file or a config file, which only a slip would name as an output. */
bool file_check_expendable(const char *path, GError **error);

/* Whether file_write() can be expected to work. Changes no file. */
bool file_check_writable(const char *path, GError **error);

/*
 * Replaces a regular file atomically, through symbolic links, and keeps its mode. A pipe, a device
 * or an open descriptor is appended to.
 */
bool file_write(const char *path, GBytes *content, GError **error);
