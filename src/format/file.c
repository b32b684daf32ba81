/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666 /* less the umask */

static bool fail_with_errno(GError **error)
{
    return fail(error, ERROR_INVALID, "%s", g_strerror(errno));
}

/* Renaming over /dev/null or a pipe would destroy it. */
static bool is_special(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static char *follow_links(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : g_strdup(path);
}

bool file_check_writable(const char *path, GError **error)
{
    if (*path == '\0')
        return fail(error, ERROR_INVALID, "the file name is empty");
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_INVALID, "%s", g_strerror(EISDIR));
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return fail_with_errno(error);
    if (is_special(path))
        return true;

    /* The same temporary file that replacing will need. */
    g_autofree char *target = follow_links(path);
    g_autofree char *trial = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = g_mkstemp(trial);
    if (descriptor < 0)
        return fail_with_errno(error);
    close(descriptor);
    unlink(trial);
    return true;
}

static bool write_in_place(const char *path, const char *data, size_t size, GError **error)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return fail_with_errno(error);
    bool written = fwrite(data, 1, size, file) == size;
    return (fclose(file) == 0 && written) || fail_with_errno(error);
}

bool file_write(const char *path, GBytes *content, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    if (is_special(path))
        return write_in_place(path, data, size, error);

    g_autofree char *target = follow_links(path);
    return g_file_set_contents_full(target, data, size, G_FILE_SET_CONTENTS_CONSISTENT,
                                    NEW_FILE_MODE, error);
}
