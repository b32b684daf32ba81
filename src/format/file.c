/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/file.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define NEW_FILE_MODE 0666 /* less the umask */
#define MAX_FILE_MIB 256
#define READ_SIZE (256 * 1024)

static bool fail_with_errno(GError **error)
{
    return fail(error, ERROR_INVALID, "%s", g_strerror(errno));
}

static bool read_to_end(gzFile file, GByteArray *content, GError **error)
{
    for (int count = 1; count > 0;) {
        unsigned length = content->len;
        if (length > MAX_FILE_MIB << 20)
            return fail(error, ERROR_UNSUPPORTED, "it is larger than %d MiB%s", MAX_FILE_MIB,
                        gzdirect(file) ? "" : " when decompressed");
        g_byte_array_set_size(content, length + READ_SIZE);
        count = gzread(file, content->data + length, READ_SIZE);
        g_byte_array_set_size(content, length + MAX(count, 0));
    }

    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return fail_with_errno(error);
    if (status != Z_OK)
        return fail(error, ERROR_INVALID, "%s gzip file",
                    status == Z_BUF_ERROR ? "truncated" : "damaged");
    return true;
}

GBytes *file_read(const char *path, GError **error)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    gzFile file = gzopen(path, "rb");
    bool ok = file ? read_to_end(file, content, error) : fail_with_errno(error);
    gzclose(file);
    return ok ? g_byte_array_free_to_bytes(g_steal_pointer(&content)) : NULL;
}

bool file_is_standard_output(const char *path)
{
    static const char *const names[] = {STANDARD_OUTPUT, "/dev/stdout", "/dev/fd/1",
                                        "/proc/self/fd/1", NULL};
    return g_strv_contains(names, path);
}

bool file_is_special(const char *path)
{
    /* These may lead to a regular file, which the shell has opened. */
    if (file_is_standard_output(path) || g_str_equal(path, "/dev/stderr") ||
        g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/"))
        return true;
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static char *follow_links(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : g_strdup(path);
}

static bool is_elf(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) >= SELFMAG &&
           memcmp(g_mapped_file_get_contents(file), ELFMAG, SELFMAG) == 0;
}

bool file_check_not_input(const char *path, const char *const *inputs, GError **error)
{
    struct stat output, input;
    if (file_is_special(path) || stat(path, &output) != 0)
        return true;
    for (; *inputs; inputs++)
        if (stat(*inputs, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(error, ERROR_INVALID, "it is also an input, which would be lost");
    return true;
}

bool file_check_expendable(const char *path, GError **error)
{
    if (file_is_special(path) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (g_str_has_suffix(path, ".cfg") || g_str_has_suffix(path, ".tcl"))
        return fail(error, ERROR_INVALID, "it is a config file, which would be lost");
    return !is_elf(path) || fail(error, ERROR_INVALID, "it is an ELF file, which would be lost");
}

bool file_check_writable(const char *path, GError **error)
{
    if (file_is_standard_output(path))
        return true;
    if (*path == '\0')
        return fail(error, ERROR_INVALID, "the file name is empty");
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_INVALID, "%s", g_strerror(EISDIR));
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return fail_with_errno(error);
    if (file_is_special(path))
        return true;
    if (!file_check_expendable(path, error))
        return false;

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
    FILE *file = file_is_standard_output(path) ? stdout : fopen(path, "ab");
    if (!file)
        return fail_with_errno(error);
    bool written = fwrite(data, 1, size, file) == size;
    return ((file == stdout ? fflush(file) : fclose(file)) == 0 && written) ||
           fail_with_errno(error);
}

bool file_write(const char *path, GBytes *content, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    /* Renaming over /dev/null or a pipe would destroy it. */
    if (file_is_special(path))
        return write_in_place(path, data, size, error);

    g_autofree char *target = follow_links(path);
    struct stat old;
    bool replaces = stat(target, &old) == 0;
    int mode = replaces ? (int)(old.st_mode & ACCESSPERMS) : NEW_FILE_MODE;
    if (!g_file_set_contents_full(target, data, size, G_FILE_SET_CONTENTS_CONSISTENT, mode, error))
        return false;
    /* The umask has narrowed it. Some file systems have no modes, so this may fail. */
    if (replaces)
        (void)chmod(target, mode);
    return true;
}
