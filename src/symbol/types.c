/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/types.h"

#include <inttypes.h>
#include <string.h>

bool find_entry(Dwarf *dwarf, int tag, const char *name, bool (*wanted)(Dwarf_Die *),
                Dwarf_Die *found)
{
    for (UnitIterator unit = {0}; next_unit(dwarf, &unit);) {
        FOR_EACH_CHILD (&unit.die, found) {
            if (dwarf_tag(found) == tag && die_is_named(found, name) && wanted(found))
                return true;
        }
    }
    return false;
}

static bool is_definition(Dwarf_Die *type)
{
    return !dwarf_hasattr(type, DW_AT_declaration);
}

bool cursor_take_type(Cursor *cursor, Dwarf_Die owner)
{
    Dwarf_Attribute attribute;
    Dwarf_Die *type = &cursor->type;
    if (!dwarf_formref_die(dwarf_attr_integrate(&owner, DW_AT_type, &attribute), type) ||
        dwarf_peel_type(type, type) != 0)
        return false;
    *type = die_full_type(*type);
    cursor->dimension = 0;
    /* Its own unit may know a structure only by name. */
    const char *name = dwarf_diename(type);
    return is_definition(type) ||
           (name && find_entry(cursor->dwarf, dwarf_tag(type), name, is_definition, type));
}

/* Members. */

static uint64_t offset_of(Dwarf_Die *member)
{
    Dwarf_Attribute location;
    Dwarf_Word offset;
    Dwarf_Op *operation;
    size_t count;
    if (!dwarf_attr(member, DW_AT_data_member_location, &location))
        return 0;
    if (dwarf_formudata(&location, &offset) == 0)
        return offset;
    /* DWARF 2 has an expression here, which adds the offset. */
    return dwarf_getlocation(&location, &operation, &count) == 0 && count ? operation->number : 0;
}

/* Static members lie elsewhere, and only the running program knows where a virtual base is. */
static bool has_fixed_offset(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) && is_definition(die) &&
           !die_number(die, DW_AT_virtuality);
}

static bool enter(Cursor *cursor, Dwarf_Die member)
{
    cursor->address += offset_of(&member);
    cursor->member = member;
    return cursor_take_type(cursor, member);
}

/* Looks into anonymous members and base classes last, since the type's own members hide theirs. */
static bool enter_member(Cursor *cursor, const char *name, unsigned depth)
{
    Dwarf_Die member;
    FOR_EACH_CHILD (&cursor->type, &member) {
        if (has_fixed_offset(&member) && die_is_named(&member, name))
            return enter(cursor, member);
    }
    FOR_EACH_CHILD (&cursor->type, &member) {
        Cursor inside = *cursor;
        if (has_fixed_offset(&member) && !dwarf_diename(&member) && depth < MAX_DIE_HOPS &&
            enter(&inside, member) && enter_member(&inside, name, depth + 1)) {
            *cursor = inside;
            return true;
        }
    }
    return false;
}

static bool enter_only_member(Cursor *cursor)
{
    Dwarf_Die member, only;
    unsigned count = 0;
    FOR_EACH_CHILD (&cursor->type, &member) {
        if (has_fixed_offset(&member) && count++ == 0)
            only = member;
    }
    return count == 1 && enter(cursor, only);
}

/* Arrays. */

/* The array's dimensions that have no index yet. */
typedef struct {
    unsigned count;
    uint64_t length; /* of the first */
    uint64_t stride; /* in bytes, from one index of the first to the next */
} Dimensions;

static bool find_dimensions(const Cursor *cursor, Dimensions *dimensions)
{
    Cursor element = *cursor;
    Dwarf_Die array = cursor->type, range;
    *dimensions = (Dimensions){0};
    if (dwarf_tag(&array) != DW_TAG_array_type || !cursor_take_type(&element, array) ||
        dwarf_aggregate_size(&element.type, &dimensions->stride) != 0)
        return false;
    unsigned seen = 0;
    FOR_EACH_CHILD (&array, &range) {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || seen++ < cursor->dimension)
            continue;
        uint64_t length = dwarf_hasattr(&range, DW_AT_upper_bound)
                              ? die_number(&range, DW_AT_upper_bound) + 1
                              : die_number(&range, DW_AT_count);
        if (dimensions->count++ == 0)
            dimensions->length = length;
        else
            dimensions->stride *= length;
    }
    return dimensions->count > 0;
}

static bool enter_element(Cursor *cursor, uint64_t index, GError **error)
{
    Dimensions dimensions;
    /* std::array wraps the real one. */
    if (!find_dimensions(cursor, &dimensions) &&
        !(enter_only_member(cursor) && find_dimensions(cursor, &dimensions)))
        return fail(error, ERROR_INVALID, "there is no element [%" PRIu64 "]: it is not an array",
                    index);
    if (index >= dimensions.length)
        return fail(error, ERROR_INVALID,
                    "there is no element [%" PRIu64 "]: the array has %" PRIu64, index,
                    dimensions.length);
    cursor->address += index * dimensions.stride;
    cursor->dimension++;
    return dimensions.count > 1 || cursor_take_type(cursor, cursor->type);
}

/* Paths. */

static bool take_step(Cursor *cursor, const char **path, GError **error)
{
    const char *start = *path + (**path == '[' || **path == '.');
    if (dwarf_tag(&cursor->type) == DW_TAG_pointer_type)
        return fail(error, ERROR_INVALID, "'%s' lies behind a pointer, which is not followed",
                    *path);
    if (**path == '[') {
        char *end;
        uint64_t index = g_ascii_strtoull(start, &end, g_str_has_prefix(start, "0x") ? 16 : 10);
        if (!g_ascii_isdigit(*start) || *end != ']')
            return fail(error, ERROR_INVALID, "an index must be a number in brackets");
        *path = end + 1;
        return enter_element(cursor, index, error);
    }
    *path = start + strcspn(start, ".[");
    g_autofree char *name = g_strndup(start, *path - start);
    return enter_member(cursor, name, 0) ||
           fail(error, ERROR_INVALID, "there is no member '%s'", name);
}

bool cursor_follow(Cursor *cursor, const char *path, GError **error)
{
    while (*path) {
        if (!take_step(cursor, &path, error))
            return false;
    }
    return true;
}

bool cursor_datum(Cursor *cursor, Datum *datum, GError **error)
{
    int tag = dwarf_tag(&cursor->type);
    *datum = (Datum){cursor->address, .kind = DATUM_OTHER, .type = cursor->type.addr};
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_array_type)
        datum->kind = tag == DW_TAG_pointer_type ? DATUM_POINTER : DATUM_ARRAY;
    Dimensions dimensions;
    if (!find_dimensions(cursor, &dimensions))
        return dwarf_aggregate_size(&cursor->type, &datum->size) == 0 ||
               fail(error, ERROR_INVALID, "its size is not known");
    datum->size = dimensions.length * dimensions.stride;
    return true;
}

/* Scalars. */

static bool is_signed(Dwarf_Die *type)
{
    uint64_t encoding = die_number(type, DW_AT_encoding);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static void read_enumerators(const Cursor *cursor, Scalar *scalar)
{
    Cursor base = *cursor;
    Dwarf_Die type = cursor->type, die;
    scalar->is_signed = is_signed(cursor_take_type(&base, type) ? &base.type : &type);
    FOR_EACH_CHILD (&type, &die) {
        if (dwarf_tag(&die) != DW_TAG_enumerator || !dwarf_diename(&die))
            continue;
        Enumerator enumerator = {(int64_t)die_number(&die, DW_AT_const_value),
                                 g_intern_string(dwarf_diename(&die))};
        scalar->is_signed |= enumerator.value < 0; /* DWARF 2 names no base type */
        g_array_append_val(scalar->enumerators, enumerator);
    }
}

static bool classify(Cursor *cursor, Scalar *scalar, GError **error)
{
    uint64_t encoding = die_number(&cursor->type, DW_AT_encoding);
    switch (dwarf_tag(&cursor->type)) {
    case DW_TAG_pointer_type:
        return true;
    case DW_TAG_enumeration_type:
        scalar->kind = SCALAR_ENUM;
        read_enumerators(cursor, scalar);
        return true;
    case DW_TAG_base_type:
        scalar->is_signed = is_signed(&cursor->type);
        scalar->kind = encoding == DW_ATE_float     ? SCALAR_FLOAT
                       : encoding == DW_ATE_boolean ? SCALAR_BOOL
                                                    : SCALAR_INTEGER;
        return scalar->kind != SCALAR_INTEGER || scalar->is_signed || encoding == DW_ATE_unsigned ||
               encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF ||
               fail(error, ERROR_UNSUPPORTED, "its type, %s, cannot be read",
                    dwarf_diename(&cursor->type) ?: "which has no name");
    case DW_TAG_array_type:
        return fail(error, ERROR_INVALID, "it is an array; add an index, such as [0]");
    default:
        return fail(error, ERROR_INVALID, "it is not a single number; name one of its members");
    }
}

/* Narrows the scalar to the bytes that hold the field. */
static bool locate_bit_field(Dwarf_Die *member, Scalar *scalar, GError **error)
{
    uint64_t bits = die_number(member, DW_AT_bit_size);
    /* In memory order. Before DWARF 4, offsets count from the top of a storage unit instead. */
    uint64_t first = die_number(member, DW_AT_data_bit_offset);
    if (dwarf_hasattr(member, DW_AT_bit_offset)) {
        uint64_t unit = CHAR_BIT * (die_number(member, DW_AT_byte_size) ?: scalar->size);
        uint64_t from_top = die_number(member, DW_AT_bit_offset);
        first = scalar->endian == ENDIAN_BIG ? from_top : unit - from_top - bits;
    }
    unsigned skipped = first % CHAR_BIT;
    if (bits > 64 - skipped)
        return fail(error, ERROR_UNSUPPORTED, "the bit-field spans more than 8 bytes");
    scalar->address += first / CHAR_BIT;
    scalar->size = (skipped + bits + CHAR_BIT - 1) / CHAR_BIT;
    scalar->bits = bits;
    scalar->shift =
        scalar->endian == ENDIAN_BIG ? CHAR_BIT * scalar->size - skipped - bits : skipped;
    return true;
}

bool cursor_scalar(Cursor *cursor, Scalar *scalar, GError **error)
{
    for (unsigned depth = 0; depth < MAX_DIE_HOPS && enter_only_member(cursor);)
        depth++;
    Datum datum;
    if (!classify(cursor, scalar, error) || !cursor_datum(cursor, &datum, error))
        return false;
    if (datum.size == 0 || datum.size > sizeof(uint64_t) ||
        (scalar->kind == SCALAR_FLOAT && datum.size != 4 && datum.size != 8))
        return fail(error, ERROR_UNSUPPORTED, "such a number of %" PRIu64 " bytes cannot be read",
                    datum.size);
    scalar->address = datum.address;
    scalar->size = datum.size;
    scalar->bits = CHAR_BIT * scalar->size;
    return !cursor->member.addr || !die_number(&cursor->member, DW_AT_bit_size) ||
           locate_bit_field(&cursor->member, scalar, error);
}
