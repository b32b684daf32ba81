/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small questions about DWARF's debugging information entries (DIEs). */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

/* Bounds on what a damaged file can make us follow. */
#define MAX_DIE_NESTING 256
#define MAX_DIE_HOPS 8

#define FOR_EACH_CHILD(parent, child)                                                              \
    for (int end_ = dwarf_child(parent, child); end_ == 0; end_ = dwarf_siblingof(child, child))

/* Start from {0}. */
typedef struct {
    Dwarf_CU *cu;
    Dwarf_Die die;      /* the root of its entries, which may lie in a .dwo file */
    Dwarf_Die skeleton; /* the root in the ELF itself, which has the line table */
    bool lacks_dwo;
} UnitIterator;

/* `dwarf` may be NULL. */
static inline bool next_unit(Dwarf *dwarf, UnitIterator *unit)
{
    uint8_t type;
    Dwarf_Die split;
    do {
        if (dwarf_get_units(dwarf, unit->cu, &unit->cu, NULL, &type, &unit->skeleton, &split) != 0)
            return false;
    } while (!unit->skeleton.addr); /* a version that libdw does not know */
    unit->die = type == DW_UT_skeleton && split.addr ? split : unit->skeleton;
    unit->lacks_dwo = type == DW_UT_skeleton && !split.addr;
    return true;
}

/* NULL if it is missing. */
static inline const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* 0 if it is missing. */
static inline uint64_t die_number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

static inline bool die_is_named(Dwarf_Die *die, const char *name)
{
    return g_strcmp0(dwarf_diename(die), name) == 0;
}

static inline const char *die_linkage_name(Dwarf_Die *die)
{
    return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
}

/* The entry that first declares what `die` defines or is a copy of. */
static inline Dwarf_Die die_origin(Dwarf_Die die)
{
    for (unsigned hops = 0; hops < MAX_DIE_HOPS; hops++) {
        Dwarf_Attribute link;
        Dwarf_Die next;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
             !dwarf_attr(&die, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &next))
            break;
        die = next;
    }
    return die;
}

/* The full description of a type that lies in a type unit; else `type` itself. */
static inline Dwarf_Die die_full_type(Dwarf_Die type)
{
    Dwarf_Attribute signature;
    Dwarf_Die full;
    return dwarf_formref_die(dwarf_attr(&type, DW_AT_signature, &signature), &full) ? full : type;
}
