/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens and checks an ELF file, and fills an image from it. */
#include "symbol/debug_info.h"
#include "symbol/function_table.h"
#include "symbol/image.h"
#include "symbol/ram_map.h"
#include "symbol/sorted.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>

/* Both for the file, and for its compressed sections once unpacked. */
#define MAX_ELF_GIB 1
#define MAX_ELF_SIZE ((uint64_t)MAX_ELF_GIB << 30)

static bool read_contents(Image *image, size_t *size, GError **error)
{
    if (g_stat(image->path, &image->status) != 0 || g_access(image->path, R_OK) != 0)
        return fail(error, ERROR_INVALID, "%s", g_strerror(errno));
    if (!S_ISREG(image->status.st_mode))
        return fail(error, ERROR_INVALID, "not a regular file");
    if ((uint64_t)image->status.st_size > MAX_ELF_SIZE)
        return fail(error, ERROR_UNSUPPORTED, "larger than the limit of %d GiB", MAX_ELF_GIB);
    if (!g_file_get_contents(image->path, &image->contents, size, error))
        return false;
    if (*size == 0)
        return fail(error, ERROR_INVALID, "the file is empty");
    if (*size < SELFMAG || memcmp(image->contents, ELFMAG, SELFMAG) != 0)
        return fail(error, ERROR_INVALID,
                    "not an ELF file (give the linker's output, not a .bin or .hex made from it)");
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

static bool read_header(Image *image, size_t file_size, GError **error)
{
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->contents, file_size);
    GElf_Ehdr header;
    if (!image->elf || !gelf_getehdr(image->elf, &header))
        return fail(error, ERROR_INVALID, "the ELF header is truncated or damaged");
    if (header.e_type == ET_REL)
        return fail(error, ERROR_INVALID, "an object file has no addresses: give the linked ELF");
    /* libelf takes a file that is cut short for one without sections. */
    if (!within_file(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, file_size))
        return fail(error, ERROR_INVALID, "truncated: its section table lies past its end");

    image->arch = arch_by_elf_machine(header.e_machine);
    image->architecture = image->arch->name;
    image->entry = header.e_entry + image->offset;
    image->address_size = gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT);
    image->code = (CodeReader){read_code, image, image->address_size};
    image->endian = header.e_ident[EI_DATA] == ELFDATA2MSB ? ENDIAN_BIG : ENDIAN_LITTLE;
    return true;
}

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "unnamed section";
}

static uint64_t unpacked_size(const Image *image, Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Chdr compression;
    if (header->sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &compression))
        return compression.ch_size;

    /* The older GNU style: a tag, then the size. */
    static const char tag[4] = "ZLIB";
    const uint8_t *bytes = (const uint8_t *)image->contents + header->sh_offset;
    if (header->sh_size >= sizeof tag + sizeof(uint64_t) && memcmp(bytes, tag, sizeof tag) == 0 &&
        !(header->sh_flags & SHF_ALLOC))
        return load_uint(bytes + sizeof tag, sizeof(uint64_t), ENDIAN_BIG);
    return 0;
}

static bool check_sections(const Image *image, size_t file_size, GError **error)
{
    uint64_t room = MAX_ELF_SIZE;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return fail(error, ERROR_INVALID, "damaged section table: %s", elf_errmsg(-1));
        if (header.sh_type == SHT_NOBITS)
            continue;
        if (!within_file(header.sh_offset, header.sh_size, file_size))
            return fail(error, ERROR_INVALID, "truncated or damaged: section %zu lies past its end",
                        elf_ndxscn(section));
        uint64_t size = unpacked_size(image, section, &header);
        if (size > room)
            return fail(error, ERROR_UNSUPPORTED,
                        "its compressed sections unpack to more than the limit of %d GiB",
                        MAX_ELF_GIB);
        room -= size;
    }
    return true;
}

static int compare_sections(const void *a, const void *b)
{
    return COMPARE(((const Section *)a)->address, ((const Section *)b)->address);
}

/* Code that is copied to RAM may sit in a section that is not marked executable. */
static bool holds_code(const Image *image, const GElf_Shdr *header)
{
    if (header->sh_size == 0)
        return false;
    uint64_t start = header->sh_addr + image->offset;
    const Function *last =
        LAST_AT_OR_BELOW(image->functions, Function, start + header->sh_size - 1);
    return header->sh_flags & SHF_EXECINSTR ||
           (header->sh_type == SHT_PROGBITS && last && last->address >= start);
}

static void read_sections(Image *image)
{
    for (Elf_Scn *next = NULL; (next = elf_nextscn(image->elf, next));) {
        GElf_Shdr header;
        if (!gelf_getshdr(next, &header) || !(header.sh_flags & SHF_ALLOC) ||
            !holds_code(image, &header))
            continue;
        Section section = {
            .name = section_name(image->elf, &header),
            .address = header.sh_addr + image->offset,
            .size = header.sh_size,
        };
        if (header.sh_type != SHT_NOBITS)
            section.bytes = (const uint8_t *)image->contents + header.sh_offset;
        g_array_append_val(image->sections, section);
    }
    g_array_sort(image->sections, compare_sections);
}

static bool load(Image *image, GError **error)
{
    size_t size;
    if (!read_contents(image, &size, error) || !read_header(image, size, error) ||
        !check_sections(image, size, error) || !read_function_table(image, error))
        return false;
    read_sections(image);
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
    elf_end(image->elf);
    g_array_unref(image->functions);
    g_array_unref(image->sections);
    g_array_unref(image->ram);
    g_free(image->contents);
    g_free(image->path);
    g_free(image);
}

void image_frames(Image *image, uint64_t address, FrameDetail detail, GArray *frames)
{
    Frame frame = {0};
    if (image->debug_info && debug_info_frames(image->debug_info, address, detail, frames, &frame))
        return;
    const Function *function = image_function(image, address);
    if (!function)
        return;
    frame.function = demangle(image->demangler, function->symbol);
    frame.home = frame.file ? frame.file : function->unit;
    g_array_append_val(frames, frame);
}
