/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/line_table.h"

#include "symbol/elf_section.h"
#include "symbol/sorted.h"

#include <string.h>

#define DWARF64_MARK 0xFFFFFFFF
#define LAST_OPCODE 255

/* Reading past the end gives zeros. */
typedef struct {
    const uint8_t *next, *end;
    Endian endian;
} Reader;

typedef struct {
    unsigned instruction_size;
    bool default_is_statement;
    int line_base;
    unsigned line_range, opcode_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 on */
} Header;

typedef struct {
    uint64_t address, end;
    unsigned first_row, row_count;
} Sequence;

/* Splits off the next `size` bytes. */
static Reader take(Reader *reader, uint64_t size)
{
    Reader part = *reader;
    part.end = reader->next += MIN(size, (uint64_t)(reader->end - reader->next));
    return part;
}

static uint64_t read_uint(Reader *reader, unsigned size)
{
    Reader bytes = take(reader, size);
    return bytes.end - bytes.next == size ? load_uint(bytes.next, size, reader->endian) : 0;
}

static uint64_t read_leb128(Reader *reader, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = read_uint(reader, 1);
        value |= (byte & 0x7F) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* Leaves the reader on the program. */
static bool read_header(Reader *reader, Header *header)
{
    uint64_t length = read_uint(reader, 4);
    bool wide = length == DWARF64_MARK;
    *reader = take(reader, wide ? read_uint(reader, 8) : length);
    unsigned version = read_uint(reader, 2);
    take(reader, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment */
    Reader fields = take(reader, read_uint(reader, wide ? 8 : 4));
    header->instruction_size = read_uint(&fields, 1);
    take(&fields, version >= 4 ? 1 : 0); /* operations in a VLIW instruction */
    header->default_is_statement = read_uint(&fields, 1);
    header->line_base = (int)(read_uint(&fields, 1) ^ 0x80) - 0x80;
    header->line_range = read_uint(&fields, 1);
    header->opcode_base = read_uint(&fields, 1);
    header->operand_counts = fields.next;
    return version >= 2 && version <= 5 && header->line_range > 0 && header->opcode_base > 0 &&
           fields.end - fields.next >= header->opcode_base - 1;
}

static void advance(const Header *header, unsigned opcode, LineRow *row)
{
    row->address +=
        (uint64_t)(opcode - header->opcode_base) / header->line_range * header->instruction_size;
}

/* Runs one instruction. Returns whether that makes `row` a row of the table. */
static bool step(Reader *program, const Header *header, LineRow *row)
{
    unsigned opcode = read_uint(program, 1);
    if (opcode >= header->opcode_base) {
        advance(header, opcode, row);
        row->line += header->line_base + (opcode - header->opcode_base) % header->line_range;
        return true;
    }
    switch (opcode) {
    case 0: {
        Reader extended = take(program, read_leb128(program, false));
        opcode = read_uint(&extended, 1);
        if (opcode == DW_LNE_set_address)
            row->address = read_uint(&extended, MIN(extended.end - extended.next, 8));
        row->ends_sequence = opcode == DW_LNE_end_sequence;
        return row->ends_sequence;
    }
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += read_leb128(program, false) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += read_leb128(program, true);
        break;
    case DW_LNS_set_file:
        row->file = read_leb128(program, false);
        break;
    case DW_LNS_negate_stmt:
        row->is_statement = !row->is_statement;
        break;
    case DW_LNS_const_add_pc:
        advance(header, LAST_OPCODE, row);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += read_uint(program, 2);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            read_leb128(program, false);
    }
    return false;
}

static void run(Reader *program, const Header *header, GArray *rows, GArray *sequences)
{
    const LineRow initial = {.file = 1, .line = 1, .is_statement = header->default_is_statement};
    unsigned first = 0;
    for (LineRow row = initial; program->next < program->end;) {
        if (!step(program, header, &row))
            continue;
        g_array_append_val(rows, row);
        if (!row.ends_sequence)
            continue;
        Sequence sequence = {g_array_index(rows, LineRow, first).address, row.address, first,
                             rows->len - first};
        g_array_append_val(sequences, sequence);
        first = rows->len;
        row = initial;
    }
}

/*
 * Linkers leave the sequences of dropped code at 0, where firmware may have real code too. The
 * real sequence starts in this unit's own code, and ends where a function does.
 */
static bool is_linked(const Image *image, const ScopeIndex *scopes, const Unit *unit,
                      const Sequence *sequence, const LineRow *first)
{
    if (sequence->end <= sequence->address)
        return false;
    if (sequence->address > 0)
        return image_section(image, sequence->address + image->offset);
    const Scope *scope = scope_index_find(scopes, 0);
    if (!scope || scope->unit != unit || unit->is_assembly)
        return scope && scope->unit == unit;
    while (scope->caller)
        scope = scope->caller;
    Dwarf_Die function = scope->die;
    const Function *last = image_function(image, sequence->end - 1 + image->offset);
    return last && last->address + last->size == sequence->end + image->offset &&
           first->line >= die_number(&function, DW_AT_decl_line);
}

static int compare_sequences(const void *left, const void *right)
{
    const Sequence *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->end, b->end);
}

GArray *line_table_read(const Image *image, const ScopeIndex *scopes, Unit *unit)
{
    GArray *table = g_array_new(false, false, sizeof(LineRow));
    const Elf_Data *data = elf_debug_section(image->debug_elf, "debug_line");
    if (!data || !dwarf_hasattr(&unit->skeleton, DW_AT_stmt_list))
        return table;
    Reader program = {data->d_buf, (const uint8_t *)data->d_buf + data->d_size, image->endian};
    take(&program, die_number(&unit->skeleton, DW_AT_stmt_list));
    Header header;
    if (!read_header(&program, &header))
        return table;

    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(LineRow));
    g_autoptr(GArray) sequences = g_array_new(false, false, sizeof(Sequence));
    run(&program, &header, rows, sequences);
    g_array_sort(sequences, compare_sequences);
    uint64_t covered = 0;
    for (unsigned i = 0; i < sequences->len; i++) {
        const Sequence *sequence = &g_array_index(sequences, Sequence, i);
        const LineRow *first = &g_array_index(rows, LineRow, sequence->first_row);
        if (sequence->address >= covered && is_linked(image, scopes, unit, sequence, first)) {
            g_array_append_vals(table, first, sequence->row_count);
            covered = sequence->end;
        }
    }
    return table;
}
