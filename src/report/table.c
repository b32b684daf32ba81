/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/table.h"

#include "report/printable.h"
#include "report/short_name.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define COLUMN_GAP 2
#define BAR_WIDTH 12
#define EIGHTHS 8
#define HOT_PERCENT 20
#define WARM_PERCENT 5

/* A longer cell pushes the rest of its own row aside, rather than widening every row. */
#define MAX_COLUMN_WIDTH 44

/* A name gets the terminal's columns less those of a row's figures, but at least the minimum. */
#define FIGURES_WIDTH 48
#define MIN_NAME_WIDTH 32

static const char *const ink_codes[] = {
    [INK_BOLD] = "\033[1m",    [INK_DIM] = "\033[2m",    [INK_RED] = "\033[31m",
    [INK_YELLOW] = "\033[33m", [INK_GREEN] = "\033[32m", [INK_CYAN] = "\033[36m",
};
#define INK_RESET "\033[0m"

typedef struct {
    const char *text;
    unsigned width;
    Ink ink;
} Cell;

typedef struct {
    Cell heading;
    Alignment alignment;
    unsigned width; /* of its widest cell */
} Column;

struct Table {
    const TextStyle *style;
    GArray *columns;
    GArray *cells;
    GStringChunk *strings;
    GString *clean; /* scratch */
};

/* One line of output. Spaces are held back until text follows them. */
typedef struct {
    GString *out;
    const TextStyle *style;
    unsigned used, spaces;
} Line;

static unsigned character_width(const char *text)
{
    if (g_ascii_isprint(*text))
        return 1;
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

/* Returns the end of the part of `text` that fits into `room` columns, and its `width`. */
static const char *fit(const char *text, unsigned room, unsigned *width)
{
    for (*width = 0; *text && *width + character_width(text) <= room; text = g_utf8_next_char(text))
        *width += character_width(text);
    return text;
}

static void write_cell(Line *line, const Cell *cell)
{
    unsigned limit = line->style->width ? line->style->width : UINT_MAX;
    if (!*cell->text || line->used + line->spaces >= limit)
        return;
    size_t start = line->out->len;
    memset(g_string_set_size(line->out, start + line->spaces)->str + start, ' ', line->spaces);
    line->used += line->spaces;
    line->spaces = 0;

    const char *code = line->style->terminal ? ink_codes[cell->ink] : NULL;
    if (code)
        g_string_append(line->out, code);
    if (line->used + cell->width <= limit) {
        g_string_append(line->out, cell->text);
        line->used += cell->width;
    } else {
        unsigned width;
        const char *end = fit(cell->text, limit - line->used - 1, &width);
        g_string_append_len(line->out, cell->text, end - cell->text);
        g_string_append(line->out, "…");
        line->used = limit;
    }
    if (code)
        g_string_append(line->out, INK_RESET);
}

static Cell cell_of(const char *text, Ink ink)
{
    Cell cell = {.text = text, .width = strlen(text), .ink = ink};
    if (!g_str_is_ascii(text))
        fit(text, UINT_MAX, &cell.width);
    return cell;
}

void append_line(GString *out, const TextStyle *style, Ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *clean = printable(raw);
    Cell cell = cell_of(clean, ink);
    write_cell(&(Line){.out = out, .style = style}, &cell);
    g_string_append_c(out, '\n');
}

Table *table_new(const TextStyle *style)
{
    Table *table = g_new(Table, 1);
    *table = (Table){
        .style = style,
        .columns = g_array_new(FALSE, FALSE, sizeof(Column)),
        .cells = g_array_new(FALSE, FALSE, sizeof(Cell)),
        .strings = g_string_chunk_new(BUFSIZ),
        .clean = g_string_new(NULL),
    };
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_string_chunk_free(table->strings);
    g_string_free(table->clean, TRUE);
    g_free(table);
}

void table_column(Table *table, const char *heading, Alignment alignment)
{
    Column column = {.heading = cell_of(heading, INK_BOLD), .alignment = alignment};
    g_array_append_val(table->columns, column);
}

static void add_cell(Table *table, Cell cell)
{
    Column *column =
        &g_array_index(table->columns, Column, table->cells->len % table->columns->len);
    if (cell.width > 0)
        column->width = MAX(column->width, MAX(column->heading.width, cell.width));
    g_array_append_val(table->cells, cell);
}

void table_text(Table *table, Ink ink, const char *text)
{
    append_printable(g_string_truncate(table->clean, 0), text);
    add_cell(table, cell_of(g_string_chunk_insert(table->strings, table->clean->str), ink));
}

void table_cell(Table *table, Ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_text(table, ink, text);
}

void table_skip(Table *table, unsigned cells)
{
    while (cells-- > 0)
        add_cell(table, (Cell){.text = ""});
}

double rounded_error(double error)
{
    return ceil(error * 100) / 100;
}

void table_error(Table *table, double error)
{
    if (isnan(error))
        table_skip(table, 1);
    else
        table_cell(table, INK_DIM, "±%.2f", rounded_error(error));
}

Interval interval_of(const Share *share)
{
    Interval interval = {""};
    if (share_is_lopsided(share))
        g_snprintf(interval.text, sizeof interval.text, "%.2f–%.2f",
                   floor(share_low(share) * 100) / 100, rounded_error(share_high(share)));
    else if (!isnan(share->error))
        g_snprintf(interval.text, sizeof interval.text, "±%.2f", rounded_error(share->error));
    return interval;
}

void table_share_error(Table *table, const Share *share)
{
    table_text(table, INK_DIM, interval_of(share).text);
}

void table_name(Table *table, Ink ink, const char *before, const char *name, const char *after)
{
    unsigned columns = table->style->columns;
    g_autofree char *shortened =
        columns ? short_name(name, MAX((int)columns - FIGURES_WIDTH, MIN_NAME_WIDTH)) : NULL;
    g_autofree char *text = g_strconcat(before, shortened ?: name, after, NULL);
    table_text(table, ink, text);
}

void table_bar(Table *table, Ink ink, double fraction)
{
    static const char *const blocks[EIGHTHS + 1] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    if (!table->style->terminal || !(fraction > 0)) {
        table_skip(table, 1);
        return;
    }
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int left = lround(MIN(fraction, 1) * BAR_WIDTH * EIGHTHS); left > 0; left -= EIGHTHS)
        g_string_append(bar, blocks[MIN(left, EIGHTHS)]);
    table_text(table, ink, bar->str);
}

/* The headings if `cells` is NULL. */
static void render_row(const Table *table, const Cell *cells, GString *out)
{
    TextStyle style = *table->style;
    style.width = style.width ?: style.columns; /* a row that wraps would spoil the columns */
    Line line = {.out = out, .style = &style};
    for (unsigned i = 0; i < table->columns->len; i++) {
        const Column *column = &g_array_index(table->columns, Column, i);
        if (column->width == 0)
            continue;
        const Cell *cell = cells ? &cells[i] : &column->heading;
        unsigned width = MIN(column->width, MAX_COLUMN_WIDTH);
        unsigned padding = width - MIN(cell->width, width);
        line.spaces += column->alignment == ALIGN_RIGHT ? padding : 0;
        write_cell(&line, cell);
        line.spaces += (column->alignment == ALIGN_LEFT ? padding : 0) + COLUMN_GAP;
    }
    g_string_append_c(out, '\n');
}

void table_render(const Table *table, GString *out)
{
    if (table->cells->len > 0)
        render_row(table, NULL, out);
    for (unsigned i = 0; i < table->cells->len; i += table->columns->len)
        render_row(table, &g_array_index(table->cells, Cell, i), out);
}

Ink heat_ink(double percent)
{
    return percent >= HOT_PERCENT ? INK_RED : percent >= WARM_PERCENT ? INK_YELLOW : INK_GREEN;
}

Grouped grouped(uint64_t number)
{
    Grouped digits, result = {0};
    int count = g_snprintf(digits.text, sizeof digits.text, "%" PRIu64, number);
    for (int i = 0, length = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            result.text[length++] = ',';
        result.text[length++] = digits.text[i];
    }
    return result;
}
