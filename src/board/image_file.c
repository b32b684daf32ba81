/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/image_file.h"

#include "base/bytes.h"

#include <elf.h>
#include <string.h>

#define MAX_IMAGE_BYTES (1u << 30)
#define UTF8_BOM "\xEF\xBB\xBF"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Span;

static void clear_section(void *section)
{
    g_byte_array_unref(((ImageSection *)section)->bytes);
}

static void start_section(GArray *sections, uint64_t address)
{
    ImageSection section = {address, g_byte_array_new()};
    g_array_append_val(sections, section);
}

static ImageSection *last_section(GArray *sections)
{
    return sections->len ? &g_array_index(sections, ImageSection, sections->len - 1) : NULL;
}

/* Bytes that continue the last section join it. */
static void add_bytes(GArray *sections, uint64_t address, const uint8_t *bytes, size_t size)
{
    const ImageSection *last = last_section(sections);
    if (!last || last->address + last->bytes->len != address)
        start_section(sections, address);
    g_byte_array_append(last_section(sections)->bytes, bytes, size);
}

static bool read_binary(Span file, GArray *sections, G_GNUC_UNUSED GError **error)
{
    add_bytes(sections, 0, file.bytes, file.size);
    return true;
}

/* ELF */

#define FIELD(type, base, field, endian)                                                           \
    load_uint((base) + offsetof(type, field), sizeof((type *)NULL)->field, endian)
#define ELF_FIELD(elf, type, base, field)                                                          \
    ((elf)->wide ? FIELD(Elf64_##type, base, field, (elf)->endian)                                 \
                 : FIELD(Elf32_##type, base, field, (elf)->endian))

typedef struct {
    bool wide;
    Endian endian;
} ElfLayout;

static bool is_elf(Span file)
{
    return file.size >= sizeof(Elf64_Ehdr) && memcmp(file.bytes, ELFMAG, SELFMAG) == 0;
}

static bool holds(Span file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

static bool read_elf(Span file, GArray *sections, GError **error)
{
    if (!is_elf(file))
        return fail(error, ERROR_INVALID, "not an ELF file");
    const ElfLayout elf = {
        .wide = file.bytes[EI_CLASS] == ELFCLASS64,
        .endian = file.bytes[EI_DATA] == ELFDATA2MSB ? ENDIAN_BIG : ENDIAN_LITTLE,
    };
    uint64_t table = ELF_FIELD(&elf, Ehdr, file.bytes, e_phoff);
    uint64_t count = ELF_FIELD(&elf, Ehdr, file.bytes, e_phnum);
    size_t entry_size = elf.wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    if (!holds(file, table, count * entry_size))
        return fail(error, ERROR_INVALID, "the ELF file is cut short");

    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = file.bytes + table + i * entry_size;
        uint64_t offset = ELF_FIELD(&elf, Phdr, entry, p_offset);
        uint64_t size = ELF_FIELD(&elf, Phdr, entry, p_filesz);
        if (ELF_FIELD(&elf, Phdr, entry, p_type) != PT_LOAD || size == 0)
            continue;
        if (!holds(file, offset, size))
            return fail(error, ERROR_INVALID, "the ELF file is cut short");
        total += size;
        if (total > MAX_IMAGE_BYTES)
            return fail(error, ERROR_INVALID, "the segments add up to more than 1 GiB");
        /* The load address: initialised data lies in flash, whatever address it runs at. */
        start_section(sections, ELF_FIELD(&elf, Phdr, entry, p_paddr));
        g_byte_array_append(last_section(sections)->bytes, file.bytes + offset, size);
    }
    return true;
}

/* The text formats: a line is a mark, then bytes in hexadecimal that end with a checksum. */

#define MAX_RECORD_BYTES 260

typedef struct {
    uint8_t bytes[MAX_RECORD_BYTES];
    size_t size;
    uint8_t sum;
} Record;

typedef struct {
    GArray *sections;
    uint64_t base; /* Intel HEX: from the last address record */
    bool ended;
} RecordReader;

typedef bool (*LineReader)(RecordReader *reader, const char *line, GError **error);

static bool decode_record(const char *digits, Record *record, GError **error)
{
    *record = (Record){0};
    for (; *digits; digits += 2) {
        if (!g_ascii_isxdigit(digits[0]) || !g_ascii_isxdigit(digits[1]) ||
            record->size == MAX_RECORD_BYTES)
            return fail(error, ERROR_INVALID, "malformed record");
        uint8_t byte = g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1]);
        record->bytes[record->size++] = byte;
        record->sum += byte;
    }
    return true;
}

static bool read_hex_line(RecordReader *reader, const char *line, GError **error)
{
    enum {
        DATA,
        END,
        SEGMENT,
        START_SEGMENT,
        LINEAR,
        START_LINEAR
    };
    enum {
        LENGTH_AT = 0,
        ADDRESS_AT = 1,
        TYPE_AT = 3,
        DATA_AT = 4,
        OVERHEAD = 5
    };

    Record record;
    if (line[0] != ':')
        return fail(error, ERROR_INVALID, "not an Intel HEX record");
    if (!decode_record(line + 1, &record, error))
        return false;
    size_t length = record.bytes[LENGTH_AT];
    if (record.size != length + OVERHEAD)
        return fail(error, ERROR_INVALID, "the record's length is wrong");
    if (record.sum != 0)
        return fail(error, ERROR_INVALID, "wrong checksum");

    const uint8_t *data = record.bytes + DATA_AT;
    uint8_t type = record.bytes[TYPE_AT];
    uint64_t address = reader->base + load_uint(record.bytes + ADDRESS_AT, 2, ENDIAN_BIG);
    if (type > START_LINEAR)
        return fail(error, ERROR_INVALID, "unknown record type %u", type);
    if (type == DATA)
        add_bytes(reader->sections, address, data, length);
    if (type == SEGMENT || type == LINEAR)
        reader->base = load_uint(data, 2, ENDIAN_BIG) << (type == SEGMENT ? 4 : 16);
    /* Files are often joined end to end, so reading goes on. */
    reader->ended = type == END;
    if (reader->ended)
        reader->base = 0;
    return true;
}

static bool read_s_line(RecordReader *reader, const char *line, GError **error)
{
    enum {
        FIRST_DATA_TYPE = 1,
        LAST_DATA_TYPE = 3
    };

    Record record;
    if (line[0] != 'S' || !g_ascii_isdigit(line[1]))
        return fail(error, ERROR_INVALID, "not an S-record");
    if (!decode_record(line + 2, &record, error))
        return false;
    unsigned type = g_ascii_digit_value(line[1]);
    bool has_data = type >= FIRST_DATA_TYPE && type <= LAST_DATA_TYPE;
    size_t address_size = has_data ? type + 1 : 0;
    size_t overhead = address_size + 2; /* with the length and the checksum */
    if (record.size != record.bytes[0] + 1u || record.size < overhead)
        return fail(error, ERROR_INVALID, "the record's length is wrong");
    if (record.sum != UINT8_MAX)
        return fail(error, ERROR_INVALID, "wrong checksum");

    if (has_data)
        add_bytes(reader->sections, load_uint(record.bytes + 1, address_size, ENDIAN_BIG),
                  record.bytes + 1 + address_size, record.size - overhead);
    /* Some tools end with the count of records and give no start address. */
    reader->ended = type > LAST_DATA_TYPE;
    return true;
}

/* Without what editors put before the first line. */
static Span text_of(Span file)
{
    size_t mark = strlen(UTF8_BOM);
    if (file.size >= mark && memcmp(file.bytes, UTF8_BOM, mark) == 0)
        return (Span){file.bytes + mark, file.size - mark};
    return file;
}

static bool read_lines(Span file, LineReader read_line, GArray *sections, GError **error)
{
    RecordReader reader = {.sections = sections};
    Span rest = text_of(file);
    for (size_t number = 1; rest.size > 0; number++) {
        const uint8_t *newline = memchr(rest.bytes, '\n', rest.size);
        size_t length = newline ? (size_t)(newline - rest.bytes) + 1 : rest.size;
        g_autofree char *line = g_strstrip(g_strndup((const char *)rest.bytes, length));
        if (*line && *line != '#' && !read_line(&reader, line, error))
            return fail_within(error, "line %zu: ", number);
        rest = (Span){rest.bytes + length, rest.size - length};
    }
    return reader.ended || fail(error, ERROR_INVALID, "no end record: the file is cut short");
}

static bool read_hex(Span file, GArray *sections, GError **error)
{
    return read_lines(file, read_hex_line, sections, error);
}

static bool read_s_records(Span file, GArray *sections, GError **error)
{
    return read_lines(file, read_s_line, sections, error);
}

static bool starts_with_record(Span file, uint8_t mark)
{
    enum {
        SHORTEST_RECORD = 9
    };
    Span text = text_of(file);
    if (text.size < SHORTEST_RECORD || text.bytes[0] != mark)
        return false;
    for (size_t i = 1; i < SHORTEST_RECORD; i++) {
        if (!g_ascii_isxdigit(text.bytes[i]))
            return false;
    }
    return true;
}

static const char *guess_type(Span file)
{
    if (file.size >= SELFMAG && memcmp(file.bytes, ELFMAG, SELFMAG) == 0)
        return "elf";
    if (starts_with_record(file, ':'))
        return "ihex";
    return starts_with_record(file, 'S') ? "s19" : "bin";
}

static const struct {
    const char *name;
    bool (*read)(Span file, GArray *sections, GError **error);
} image_types[] = {
    {"bin", read_binary},
    {"elf", read_elf},
    {"ihex", read_hex},
    {"s19", read_s_records},
};

static bool read_sections(const char *path, const char *type, GArray *sections, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INVALID, "no such file");
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, error);
    if (!mapped)
        return false;
    Span file = {(const uint8_t *)g_mapped_file_get_contents(mapped),
                 g_mapped_file_get_length(mapped)};
    if (file.size == 0)
        return fail(error, ERROR_INVALID, "the file is empty");
    if (file.size > MAX_IMAGE_BYTES)
        return fail(error, ERROR_INVALID, "the file is larger than 1 GiB");

    if (!type)
        type = guess_type(file);
    for (size_t i = 0; i < G_N_ELEMENTS(image_types); i++) {
        if (g_str_equal(type, image_types[i].name))
            return image_types[i].read(file, sections, error) &&
                   (sections->len > 0 || fail(error, ERROR_INVALID, "nothing in it to load"));
    }
    return fail(error, ERROR_INVALID, "the type must be bin, elf, ihex or s19, not '%s'", type);
}

GArray *image_file_read(const char *path, const char *type, uint64_t offset, GError **error)
{
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(ImageSection));
    g_array_set_clear_func(sections, clear_section);
    if (!read_sections(path, type, sections, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    for (size_t i = 0; i < sections->len; i++)
        g_array_index(sections, ImageSection, i).address += offset;
    return g_steal_pointer(&sections);
}
