/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/gdb_remote/description.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:-"

enum {
    MOST_FILES = 64,
    WIDEST_REGISTER = 64, /* bits, that a Register can have */
    LARGEST_NUMBER = 1 << 20,
};

typedef struct {
    DescriptionFetch fetch;
    void *context;
    Description *description;
    const char *feature;
    unsigned next_number, files;
} Reader;

static bool read_file(Reader *reader, const char *name, GError **error);

static const char *attribute(const char **names, const char **values, const char *wanted)
{
    for (; *names; names++, values++) {
        if (g_str_equal(*names, wanted))
            return *values;
    }
    return NULL;
}

/* Names go into commands' output and into our own description, so they must be plain. */
static const char *take_name(const char *text, const char *what, GError **error)
{
    if (text && *text && !text[strspn(text, NAME_CHARACTERS)])
        return g_intern_string(text);
    error_set(error, ERROR_INVALID, "a %s has no usable name", what);
    return NULL;
}

static bool take_number(const char *text, unsigned least, unsigned *number, GError **error)
{
    uint64_t parsed;
    if (!g_ascii_string_to_unsigned(text ?: "", 10, least, LARGEST_NUMBER, &parsed, error))
        return false;
    *number = parsed;
    return true;
}

/* The definitions of a description's own types are not passed on. */
static const char *plain_type(const char *type)
{
    static const char *const known[] = {"code_ptr", "data_ptr", "ieee_single", "ieee_double", NULL};
    return type && g_strv_contains(known, type) ? g_intern_string(type) : "int";
}

static void add_described(Reader *reader, const char **names, const char **values, GError **error)
{
    const char *number = attribute(names, values, "regnum");
    DescribedRegister described = {
        .reg = {.name = take_name(attribute(names, values, "name"), "register", error),
                .feature = reader->feature,
                .type = plain_type(attribute(names, values, "type"))},
        .slot.number = reader->next_number};
    if (!described.reg.name ||
        !take_number(attribute(names, values, "bitsize"), 1, &described.reg.bits, error) ||
        (number && !take_number(number, 0, &described.slot.number, error)))
        return;
    reader->next_number = described.slot.number + 1;
    g_array_append_val(reader->description->registers, described);
}

static void on_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                       const char **names, const char **values, void *pointer, GError **error)
{
    Reader *reader = pointer;
    if (g_str_equal(element, "feature")) {
        reader->feature = take_name(attribute(names, values, "name"), "feature", error);
    } else if (g_str_equal(element, "reg") && reader->feature) {
        add_described(reader, names, values, error);
    } else if (g_str_equal(element, "xi:include")) {
        const char *file = attribute(names, values, "href");
        read_file(reader, file ?: "", error);
    }
}

static void on_text(GMarkupParseContext *context, const char *text, size_t size, void *pointer,
                    G_GNUC_UNUSED GError **error)
{
    if (g_strcmp0(g_markup_parse_context_get_element(context), "architecture") != 0)
        return;
    g_autofree char *name = g_strstrip(g_strndup(text, size));
    ((Reader *)pointer)->description->machine = take_name(name, "machine", NULL);
}

static bool read_file(Reader *reader, const char *name, GError **error)
{
    static const GMarkupParser parser = {.start_element = on_element, .text = on_text};
    if (++reader->files > MOST_FILES)
        return fail(error, ERROR_INVALID, "it has more than %d files", MOST_FILES);
    g_autoptr(GString) xml = g_string_new(NULL);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, reader, NULL);
    return reader->fetch(reader->context, name, xml, error) &&
           g_markup_parse_context_parse(context, xml->str, (gssize)strlen(xml->str), error) &&
           g_markup_parse_context_end_parse(context, error);
}

static int by_number(const void *left, const void *right)
{
    const DescribedRegister *a = left, *b = right;
    return (a->slot.number > b->slot.number) - (a->slot.number < b->slot.number);
}

/* GDB rejects a feature that lacks a register. So one too wide takes its feature with it. */
static void lay_out(GArray *registers)
{
    g_array_sort(registers, by_number);
    DescribedRegister *all = (DescribedRegister *)registers->data;
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    size_t offset = 0;
    for (unsigned i = 0; i < registers->len; i++) {
        all[i].slot.offset = offset;
        all[i].slot.size = (all[i].reg.bits + 7) / 8;
        offset += all[i].slot.size;
        if (all[i].reg.bits > WIDEST_REGISTER && all[i].reg.feature != all[0].reg.feature)
            g_hash_table_add(dropped, (void *)all[i].reg.feature);
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < registers->len; i++) {
        if (all[i].reg.bits <= WIDEST_REGISTER &&
            !g_hash_table_contains(dropped, all[i].reg.feature))
            all[kept++] = all[i];
    }
    g_array_set_size(registers, kept);
}

Description *description_read(DescriptionFetch fetch, void *context, GError **error)
{
    g_autoptr(Description) description = g_new0(Description, 1);
    description->registers = g_array_new(false, false, sizeof(DescribedRegister));
    Reader reader = {.fetch = fetch, .context = context, .description = description};
    if (!read_file(&reader, "target.xml", error))
        return NULL;
    lay_out(description->registers);
    return g_steal_pointer(&description);
}

void description_free(Description *description)
{
    g_array_unref(description->registers);
    g_free(description);
}
