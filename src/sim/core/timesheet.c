/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/timesheet.h"

#include "base/bytes.h"

#define LONGEST_NAME 16

typedef struct {
    char *task;
    unsigned exception;
    uint64_t cycles;
} Row;

static unsigned hash_row(const void *data)
{
    const Row *row = data;
    return g_str_hash(row->task) + row->exception;
}

static gboolean same_row(const void *left, const void *right)
{
    const Row *a = left, *b = right;
    return a->exception == b->exception && g_str_equal(a->task, b->task);
}

static void free_row(void *row)
{
    g_free(((Row *)row)->task);
    g_free(row);
}

Timesheet *timesheet_new(void)
{
    Timesheet *sheet = g_new0(Timesheet, 1);
    sheet->rows = g_hash_table_new_full(hash_row, same_row, free_row, NULL);
    sheet->task = g_strdup("");
    return sheet;
}

void timesheet_free(Timesheet *sheet)
{
    g_hash_table_unref(sheet->rows);
    g_free(sheet->task);
    g_free(sheet);
}

static void book(Timesheet *sheet)
{
    if (*sheet->clock == sheet->booked)
        return;
    Row *row = g_hash_table_lookup(sheet->rows, &(Row){sheet->task, sheet->exception, 0});
    if (!row) {
        row = g_memdup2(&(Row){g_strdup(sheet->task), sheet->exception, 0}, sizeof *row);
        g_hash_table_add(sheet->rows, row);
    }
    row->cycles += *sheet->clock - sheet->booked;
    sheet->booked = *sheet->clock;
}

static void switch_task(Timesheet *sheet, uint32_t block)
{
    book(sheet);
    const uint8_t *bytes = bus_bytes(sheet->bus, block + sheet->name_offset, LONGEST_NAME);
    g_autofree char *name = g_strndup(block && bytes ? (const char *)bytes : "", LONGEST_NAME);
    g_free(sheet->task);
    sheet->task = g_utf8_make_valid(name, -1);
}

void timesheet_follow_tasks(Timesheet *sheet, Bus *bus, uint64_t pointer_address,
                            uint64_t name_offset)
{
    sheet->bus = bus;
    sheet->pointer_address = pointer_address;
    sheet->name_offset = name_offset;
    const uint8_t *pointer = bus_bytes(bus, pointer_address, 4);
    switch_task(sheet, pointer ? load_le(pointer, 4) : 0);
}

void timesheet_note_write(Timesheet *sheet, uint64_t address, uint64_t value)
{
    if (sheet->bus && address == sheet->pointer_address)
        switch_task(sheet, value);
}

void timesheet_note_exception(Timesheet *sheet, unsigned exception)
{
    book(sheet);
    sheet->exception = exception;
}

void timesheet_clear(Timesheet *sheet)
{
    book(sheet);
    g_hash_table_remove_all(sheet->rows);
}

json_t *timesheet_to_json(Timesheet *sheet)
{
    book(sheet);
    json_t *contexts = json_array();
    GHashTableIter rows;
    g_hash_table_iter_init(&rows, sheet->rows);
    for (Row *row; g_hash_table_iter_next(&rows, (void **)&row, NULL);)
        json_array_append_new(contexts,
                              json_pack("{ss si sI}", "task", row->task, "exception",
                                        (int)row->exception, "cycles", (json_int_t)row->cycles));
    return contexts;
}
