/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the bytes of a table of contrib/runtime into calls and timing, without any I/O. The bytes
 * may be anything. doc/runtime.md has the layouts.
 *
 * A table has two banks, and its first word, the epoch, picks the one that the firmware writes.
 */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"

#define TABLE_WORD 4
#define LONGEST_TABLE_LABEL 24

typedef struct TableDecoder TableDecoder;

/* In all of these, `bytes` is the whole table. */
typedef struct {
    const char *option, *recipe; /* that asks for it; what the firmware needs for it */
    const char *symbol;
    char magic[8];

    /* Of the header, and of what each unit of capacity adds. */
    size_t header_size;
    size_t (*row_size)(unsigned address_size);

    /* Optional. Whether a hook is still at work on the bank of `epoch`. Needs only the header. */
    bool (*is_being_written)(const TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch);

    /* For a kind whose counts are never cleared. Leaves out what the bank of `epoch` holds now. */
    void (*skip_bank)(TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch);

    /* Adds the figures of an epoch that has ended. A failure leaves all as it was. */
    bool (*decode)(TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch, Profile *profile,
                   unsigned core, GError **error);
} TableKind;

extern const TableKind call_table, timing_table;

/* The caller fills in the first group, from the ELF file and the target. */
struct TableDecoder {
    const TableKind *kind;
    const Symbols *symbols;
    uint64_t address, size;
    unsigned address_size; /* 4 or 8 */
    Endian endian;

    uint32_t capacity;
    uint8_t *seen; /* a table that holds each counter as far as it has been accounted for */
};

/* Of the constant that describes the table in the firmware. */
size_t decoder_label_size(const TableDecoder *decoder);

/* Fails unless the label is that of this very table. Counters then start from 0. */
bool decoder_start(TableDecoder *decoder, const uint8_t *label, GError **error);
void decoder_clear(TableDecoder *decoder);

/* For the kinds. */

static inline uint64_t decoder_field(const TableDecoder *decoder, const uint8_t *bytes,
                                     unsigned size)
{
    return load_uint(bytes, size, decoder->endian);
}

static inline uint32_t decoder_word(const TableDecoder *decoder, const uint8_t *bytes)
{
    return decoder_field(decoder, bytes, TABLE_WORD);
}

/* How much the counter at `offset` has grown, past a wrap too. */
uint32_t decoder_growth(const TableDecoder *decoder, const uint8_t *bytes, size_t offset);

/* The same, and it is then accounted for. */
uint32_t decoder_take_growth(TableDecoder *decoder, const uint8_t *bytes, size_t offset);

/* The start of the function around an address from a row. Without one, the table is corrupt. */
bool decoder_find_function(const TableDecoder *decoder, uint64_t address, uint64_t *start,
                           GError **error);
