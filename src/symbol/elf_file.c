/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens and checks an ELF file, and fills an image from it. */
#include "symbol/debug_info.h"
#include "symbol/elf_section.h"
#include "symbol/function_table.h"
#include "symbol/image.h"
#include "symbol/ram_map.h"
#include "symbol/sorted.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* Both for the file, and for its compressed sections once unpacked. */
#define MAX_ELF_GIB 1
#define MAX_ELF_SIZE ((uint64_t)MAX_ELF_GIB << 30)

/* It stays open only while the image is loaded: libdw looks for .dwo files in the same folder. */
typedef struct {
    int descriptor;
    GStatBuf status;
    const char *contents; /* belongs to the Elf */
    size_t size;
} File;

static void file_close(File *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, file_close)

static bool read_contents(const char *path, File *file, Elf **elf, GError **error)
{
    file->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
        return fail(error, ERROR_INVALID, "%s", g_strerror(errno));
    if (!S_ISREG(file->status.st_mode))
        return fail(error, ERROR_INVALID, "not a regular file");
    if ((uint64_t)file->status.st_size > MAX_ELF_SIZE)
        return fail(error, ERROR_UNSUPPORTED, "larger than the limit of %d GiB", MAX_ELF_GIB);
    if (file->status.st_size == 0)
        return fail(error, ERROR_INVALID, "the file is empty");
    char magic[SELFMAG];
    if (read(file->descriptor, magic, SELFMAG) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return fail(error, ERROR_INVALID,
                    "not an ELF file (give the linker's output, not a .bin or .hex made from it)");
    elf_version(EV_CURRENT);
    *elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    file->contents = elf_rawfile(*elf, &file->size);
    return true;
}

static bool within_file(uint64_t offset, uint64_t length, size_t file_size)
{
    return offset <= file_size && length <= file_size - offset;
}

static const uint8_t *read_code(const void *image, uint64_t address, uint64_t size)
{
    return image_code(image, address, size);
}

static bool check_header(Elf *elf, const File *file, GError **error)
{
    GElf_Ehdr header;
    if (!file->contents || !gelf_getehdr(elf, &header))
        return fail(error, ERROR_INVALID, "the ELF header is truncated or damaged");
    if (header.e_type == ET_REL)
        return fail(error, ERROR_INVALID, "an object file has no addresses: give the linked ELF");
    /* libelf takes a file that is cut short for one without sections. */
    if (!within_file(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, file->size))
        return fail(error, ERROR_INVALID, "truncated: its section table lies past its end");
    return true;
}

static void read_header(Image *image)
{
    GElf_Ehdr header;
    gelf_getehdr(image->elf, &header);
    image->arch = arch_by_elf_machine(header.e_machine);
    image->entry = header.e_entry + image->offset;
    image->address_size = gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT);
    image->code = (CodeReader){read_code, image, image->address_size};
    image->endian = header.e_ident[EI_DATA] == ELFDATA2MSB ? ENDIAN_BIG : ENDIAN_LITTLE;
}

static uint64_t unpacked_size(const File *file, Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Chdr compression;
    if (header->sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &compression))
        return compression.ch_size;

    /* The older GNU style: a tag, then the size. */
    static const char tag[4] = "ZLIB";
    const uint8_t *bytes = (const uint8_t *)file->contents + header->sh_offset;
    if (header->sh_size >= sizeof tag + sizeof(uint64_t) && memcmp(bytes, tag, sizeof tag) == 0 &&
        !(header->sh_flags & SHF_ALLOC))
        return load_uint(bytes + sizeof tag, sizeof(uint64_t), ENDIAN_BIG);
    return 0;
}

static bool check_sections(Elf *elf, const File *file, GError **error)
{
    uint64_t room = MAX_ELF_SIZE;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return fail(error, ERROR_INVALID, "damaged section table: %s", elf_errmsg(-1));
        if (header.sh_type == SHT_NOBITS)
            continue;
        if (!within_file(header.sh_offset, header.sh_size, file->size))
            return fail(error, ERROR_INVALID, "truncated or damaged: section %zu lies past its end",
                        elf_ndxscn(section));
        uint64_t size = unpacked_size(file, section, &header);
        if (size > room)
            return fail(error, ERROR_UNSUPPORTED,
                        "its compressed sections unpack to more than the limit of %d GiB",
                        MAX_ELF_GIB);
        room -= size;
    }
    return true;
}

/* Sets *elf even if it fails. */
static bool open_elf(const char *path, File *file, Elf **elf, GError **error)
{
    return read_contents(path, file, elf, error) && check_header(*elf, file, error) &&
           check_sections(*elf, file, error);
}

/* Follows the link that `objcopy --add-gnu-debuglink` leaves in a file without DWARF. */
static void open_debug_file(Image *image, File *file)
{
    GElf_Shdr header;
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(image->elf, &checksum);
    if (!name || elf_find_debug_section(image->elf, "debug_info", &header))
        return;
    g_autofree char *folder = g_path_get_dirname(image->path);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    g_autofree char *below = g_build_filename(folder, ".debug", name, NULL);
    const char *path = g_file_test(below, G_FILE_TEST_EXISTS) ? below : beside;
    g_autoptr(GError) error = NULL;
    Elf *elf = NULL;
    if (open_elf(path, file, &elf, &error) &&
        crc32(0, (const uint8_t *)file->contents, file->size) == checksum) {
        image->debug_elf = elf;
        return;
    }
    elf_end(elf);
    image->debug_problem =
        g_strdup_printf("%s keeps its debug information in %s, which cannot be used: %s",
                        image->path, path, error ? error->message : "it is from another build");
}

/* The longest of several overlays comes last, where a search by address finds it. */
static int compare_sections(const void *left, const void *right)
{
    const Section *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->size, b->size);
}

/* Code that is copied to RAM may sit in a section that is not marked executable. */
static bool holds_code(const Image *image, const GElf_Shdr *header)
{
    if (header->sh_size == 0)
        return false;
    uint64_t start = header->sh_addr + image->offset;
    const Function *last =
        LAST_AT_OR_BELOW(image->functions, Function, start + header->sh_size - 1);
    return header->sh_flags & SHF_EXECINSTR || image_in_overlay(image, start) ||
           (header->sh_type == SHT_PROGBITS && last && last->address >= start);
}

static void read_sections(Image *image, const File *file)
{
    for (Elf_Scn *next = NULL; (next = elf_nextscn(image->elf, next));) {
        GElf_Shdr header;
        if (!gelf_getshdr(next, &header) || !(header.sh_flags & SHF_ALLOC) ||
            !holds_code(image, &header))
            continue;
        Section section = {
            .name = elf_section_name(image->elf, &header),
            .address = header.sh_addr + image->offset,
            .size = header.sh_size,
        };
        if (header.sh_type != SHT_NOBITS && !image_in_overlay(image, section.address))
            section.bytes = (const uint8_t *)file->contents + header.sh_offset;
        g_array_append_val(image->sections, section);
    }
    g_array_sort(image->sections, compare_sections);
}

static bool load(Image *image, GError **error)
{
    g_auto(File) file = {.descriptor = -1}, debug_file = {.descriptor = -1};
    if (!open_elf(image->path, &file, &image->elf, error))
        return false;
    image->status = file.status;
    image->debug_elf = image->elf;
    read_header(image);
    open_debug_file(image, &debug_file);
    if (!read_function_table(image, error))
        return false;
    read_sections(image, &file);
    read_ram_map(image);
    image->debug_info = debug_info_open(image);
    return true;
}

Image *image_open(const char *path, uint64_t offset, GError **error)
{
    g_autoptr(Image) image = g_new0(Image, 1);
    image->path = g_strdup(path);
    image->offset = offset;
    image->sections = g_array_new(FALSE, FALSE, sizeof(Section));
    image->functions = g_array_new(FALSE, FALSE, sizeof(Function));
    image->rom_functions = g_array_new(FALSE, FALSE, sizeof(Function));
    image->overlays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    image->code_symbols = g_array_new(FALSE, FALSE, sizeof(Function));
    image->ram = g_array_new(FALSE, FALSE, sizeof(RamStretch));
    image->demangler = demangler_new();
    if (!load(image, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&image);
}

void image_free(Image *image)
{
    if (!image)
        return;
    debug_info_free(image->debug_info);
    demangler_free(image->demangler);
    if (image->debug_elf != image->elf)
        elf_end(image->debug_elf);
    elf_end(image->elf);
    g_array_unref(image->rom_functions);
    g_ptr_array_unref(image->overlays);
    g_array_unref(image->code_symbols);
    g_array_unref(image->functions);
    g_array_unref(image->sections);
    g_array_unref(image->ram);
    g_free(image->debug_problem);
    g_free(image->path);
    g_free(image);
}

void image_frames(Image *image, uint64_t address, FrameDetail detail, GArray *frames)
{
    Frame frame = {0};
    if (image_in_overlay(image, address))
        return;
    if (image->debug_info && debug_info_frames(image->debug_info, address, detail, frames, &frame))
        return;
    const Function *function = image_function(image, address);
    if (!function)
        return;
    frame.function = demangle(image->demangler, function->symbol);
    frame.home = frame.file ? frame.file : function->unit;
    g_array_append_val(frames, frame);
}

void image_function_entries(Image *image, GArray *sites)
{
    if (image->debug_info)
        debug_info_function_entries(image->debug_info, sites);
}

void image_find_line(Image *image, LineSearch *search)
{
    if (image->debug_info)
        debug_info_find_line(image->debug_info, search);
}
