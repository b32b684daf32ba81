/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text in lines and aligned columns. Whatever goes in comes out printable. */
#pragma once

#include "report/render.h"

typedef enum {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_RED,
    INK_YELLOW,
    INK_GREEN,
    INK_CYAN,
} Ink;

typedef struct Table Table;

/* `style` must outlive the table. */
Table *table_new(const TextStyle *style);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

typedef enum {
    ALIGN_RIGHT,
    ALIGN_LEFT,
} Alignment;

/* Declare all columns first. Those that stay empty in every row are left out. */
void table_column(Table *table, const char *heading, Alignment alignment);

/* Fills the next cell, from left to right and row by row. */
void table_text(Table *table, Ink ink, const char *text);
void table_cell(Table *table, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
void table_skip(Table *table, unsigned cells);

/* A cell for an error bar. It stays empty for NAN. */
void table_error(Table *table, double error);

/* A cell for the share's interval. */
void table_share_error(Table *table, const Share *share);

/* A cell for a function's name, shortened as the style asks, between two pieces of text. */
void table_name(Table *table, Ink ink, const char *before, const char *name, const char *after);

/* A cell with a bar for `fraction`, from 0 to 1. It stays empty except on a terminal. */
void table_bar(Table *table, Ink ink, double fraction);

void table_render(const Table *table, GString *out);

/* Appends one line, cut to the style's width. */
void append_line(GString *out, const TextStyle *style, Ink ink, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Rounded up to hundredths, so that no error bar reads as 0. */
double rounded_error(double error);

/* "±0.25", or both ends where that would reach past 0 or 100 %; "" without an error bar. */
typedef struct {
    char text[sizeof "100.00–100.00"];
} Interval;
Interval interval_of(const Share *share);

/* Warmer for a larger share. */
Ink heat_ink(double percent);

/* A number with commas between its thousands: `grouped(count).text`. */
typedef struct {
    char text[sizeof "18,446,744,073,709,551,615"];
} Grouped;
Grouped grouped(uint64_t number);
