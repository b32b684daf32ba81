/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One ELF file, read whole, so that a rebuild cannot change it under us. This is all that needs
 * libdw: in a build without it, image_open() fails and says so.
 */
#pragma once

#include "arch/arch.h"
#include "symbol/demangle.h"
#include "symbol/symbols.h"

#include <glib/gstdio.h>

/* A section that holds code. */
typedef struct {
    const char *name;
    uint64_t address, size;
    const uint8_t
        *bytes; /* NULL where the file has none, as in a separate debug file, or several */
} Section;

/* A writable section, and what lies between it and the end of a stack or a heap. */
typedef struct {
    uint64_t address, size;
} RamStretch;

typedef enum {
    FRAMES_WITH_LINES,
    FRAMES_WITHOUT_LINES, /* `file` and `line` may be left out */
} FrameDetail;

/* A search for the code of a source line. */
typedef struct {
    const char *file; /* the end of its path */
    unsigned line;
    GArray *sites; /* Site: gets the start of that line in each copy of the code */
    bool file_seen;
    unsigned next_line; /* the first after `line` that has code; or 0 */
} LineSearch;

typedef struct DebugInfo DebugInfo;

/* Addresses in here have `offset` added already. */
struct Image {
    char *path;
    uint64_t offset; /* added modulo 2^64 */
    const Arch *arch;
    unsigned address_size; /* bytes */
    Endian endian;
    uint64_t entry;
    CodeReader code;   /* for the decoders */
    GArray *ram;       /* RamStretch, by address */
    GArray *sections;  /* Section, by address */
    GArray *functions; /* Function, by address; none overlap, and aliases are left out */
    GArray
        *rom_functions;   /* likewise, for those outside the file, which it knows by address only */
    GPtrArray *overlays;  /* such an array for each section that shares addresses with another */
    GArray *code_symbols; /* Function: all of those as the file has them, with aliases and labels */
    char *debug_problem; /* a sentence on debug information that exists but was not read; or NULL */

    /* Private. */
    GStatBuf status; /* from just before it was read */
    struct Elf *elf;
    struct Elf *debug_elf; /* has the symbols and the DWARF: `elf`, or its separate debug file */
    DebugInfo *debug_info; /* NULL without DWARF */
    Demangler *demangler;
};

Image *image_open(const char *path, uint64_t offset, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* Whether the file has been written or replaced since. */
bool image_outdated(const Image *image);

/* The one among Functions, which are sorted by address, that covers `address`; or NULL. */
const Function *function_covering(GArray *functions, uint64_t address);

/* Whether a function of some overlay covers the address. */
bool image_in_overlay(const Image *image, uint64_t address);

/* These three return NULL where the file has no such thing. */
const Section *image_section(const Image *image, uint64_t address);
const Function *image_function(const Image *image, uint64_t address);
const uint8_t *image_code(const Image *image, uint64_t address, uint64_t size);

/*
 * Whether the instruction at `address`, or the one before it, waits for an interrupt. Always false
 * if the architecture's row lists no such instructions.
 */
bool image_waits_at(const Image *image, uint64_t address);

/* Whether the file shows that some of that range is RAM. */
bool image_has_ram(const Image *image, uint64_t start, uint64_t size);

/* Appends the Frames at `address`, innermost first. Their strings live as long as the image. */
void image_frames(Image *image, uint64_t address, FrameDetail detail, GArray *frames);

/* Appends a Site for the entry of each function and each inlined call that DWARF describes. */
void image_function_entries(Image *image, GArray *sites);

void image_find_line(Image *image, LineSearch *search);
