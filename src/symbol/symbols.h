/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names for addresses, from any number of ELF files and from names that a profile's file carried.
 * Where both know an address, the ELF wins. Where overlays or several files put different functions
 * at one address, its name lists them all: "decode or encode". All addresses are as the target sees
 * them.
 *
 * Every string is untrusted bytes, not always UTF-8, and lives as long as the Symbols.
 * Look-ups fill caches, so nothing here is const or thread-safe.
 */
#pragma once

#include "arch/arch.h"
#include "base/error.h"

/* A function symbol of an ELF file. */
typedef struct {
    const char *symbol; /* as in the file: mangled, with any clone suffix */
    uint64_t address;   /* without the Thumb bit */
    uint64_t size;
    bool thumb;
    bool local;       /* static */
    const char *unit; /* the source file that the symbol table gives a static; else NULL */
} Function;

/* One level of the source at an address. */
typedef struct {
    const char *function; /* demangled, without clone suffix; never NULL */
    const char *home;     /* file that defines the function, to tell namesakes apart; or NULL */
    const char *file;     /* NULL when unknown */
    unsigned line;        /* 0 when unknown */
} Frame;

/* Innermost first: all but the last were inlined into the next. */
typedef struct {
    const Frame *frame;
    unsigned count;
} Frames;

typedef struct Image Image;
typedef struct Symbols Symbols;

/* Knows no names at first. Everything that takes a Symbols accepts such an empty one. */
Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/*
 * Reads each `FILE[@OFFSET]` of a NULL-terminated list, which may itself be NULL. OFFSET, which may
 * be negative, is added to the file's addresses. An error names the file and the cause.
 */
Symbols *symbols_open(const char *const *elves, GError **error);

/*
 * From now on, source paths that start with the folder OLD of a rule "OLD=NEW" start with NEW
 * instead. The first rule that fits counts.
 */
void symbols_map_sources(Symbols *symbols, const char *rule);

/* For readers of files with embedded names. Copies the frames. The first call for an address wins.
 */
void symbols_embed(Symbols *symbols, uint64_t address, Frames frames);

/* Likewise for a warning about those names. */
void symbols_embed_warning(Symbols *symbols, const char *warning);
const GPtrArray *symbols_embedded_warnings(const Symbols *symbols);

/* Whether there is neither an ELF nor an embedded name. */
bool symbols_empty(const Symbols *symbols);

/* Whether any address has a name: not so with stripped files alone. */
bool symbols_have_names(const Symbols *symbols);

/* Whether one of the ELF files has changed since it was read. */
bool symbols_outdated(const Symbols *symbols);

/* The ELF files (Image, see image.h), in the order given. */
const GPtrArray *symbols_images(const Symbols *symbols);

/* The ELF that has code at `address`, or NULL. */
Image *symbols_image(const Symbols *symbols, uint64_t address);

/* The function symbol that covers `address`, or NULL: never a neighbour. */
const Function *symbols_function(const Symbols *symbols, uint64_t address);

/*
 * The bytes that a breakpoint takes at `address` on a core of that architecture, which may be NULL.
 * 0 if that depends on the instruction, and no ELF file tells.
 */
unsigned symbols_breakpoint_length(const Symbols *symbols, const Arch *arch, uint64_t address);

/* No frames outside all functions. The array is valid until the next call. */
Frames symbols_frames(Symbols *symbols, uint64_t address);

/* The same, but faster, for callers that read only `function` and `home`. */
Frames symbols_frames_without_lines(Symbols *symbols, uint64_t address);

/*
 * A name in brackets for where an address outside all functions lies: its section, as in
 * "[.text]" or, among several files, "[.text in boot.elf]"; or else its neighbourhood, as in
 * "[0x1fff0000-0x1fffffff]".
 */
const char *symbols_region(Symbols *symbols, uint64_t address);
