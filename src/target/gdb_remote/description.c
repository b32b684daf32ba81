/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server's target description: XML, in files that may include others. */
#include "target/gdb_remote/remote.h"

#define FEATURE_PREFIX "org.gnu.gdb."
#define ALIAS_FEATURE "ocdprof.aliases"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:-"

enum {
    MOST_FILES = 64,
    LARGEST_FILE = 4 << 20,
    WIDEST_REGISTER = 64, /* bits, that a Register can have */
    LARGEST_NUMBER = 1 << 20,
};

typedef struct {
    Register reg;
    unsigned number;
} Described;

typedef struct {
    Remote *remote;
    GArray *described;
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
    Described described = {
        .reg = {.name = take_name(attribute(names, values, "name"), "register", error),
                .feature = reader->feature,
                .type = plain_type(attribute(names, values, "type"))},
        .number = reader->next_number};
    if (!described.reg.name ||
        !take_number(attribute(names, values, "bitsize"), 1, &described.reg.bits, error) ||
        (number && !take_number(number, 0, &described.number, error)))
        return;
    reader->next_number = described.number + 1;
    g_array_append_val(reader->described, described);
}

static void on_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                       const char **names, const char **values, void *pointer, GError **error)
{
    Reader *reader = pointer;
    if (g_str_equal(element, "feature")) {
        reader->feature = take_name(attribute(names, values, "name"), "feature", error);
        if (reader->feature && g_str_has_prefix(reader->feature, FEATURE_PREFIX))
            remote_name_architecture(reader->remote, reader->feature + strlen(FEATURE_PREFIX));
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
    g_autofree char *name = g_strstrip(g_strndup(text, size));
    Remote *remote = ((Reader *)pointer)->remote;
    if (g_strcmp0(g_markup_parse_context_get_element(context), "architecture") != 0)
        return;
    remote->target.gdb_architecture = take_name(name, "machine", NULL);
    remote_name_architecture(remote, name);
}

static bool fetch(Remote *remote, const char *name, GString *xml, GError **error)
{
    for (;;) {
        const GString *reply = remote_ask(remote, error, "qXfer:features:read:%s:%zx,%zx", name,
                                          xml->len, remote->packet_size / 2);
        if (!reply)
            return false;
        bool last = reply->str[0] == 'l';
        if ((!last && (reply->str[0] != 'm' || reply->len == 1)) || xml->len > LARGEST_FILE)
            return remote_fail_nonsense(remote, reply, error);
        g_string_append_len(xml, reply->str + 1, (gssize)reply->len - 1);
        if (last)
            return true;
    }
}

static bool read_file(Reader *reader, const char *name, GError **error)
{
    static const GMarkupParser parser = {.start_element = on_element, .text = on_text};
    if (++reader->files > MOST_FILES)
        return fail(error, ERROR_INVALID, "it has more than %d files", MOST_FILES);
    g_autoptr(GString) xml = g_string_new(NULL);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, reader, NULL);
    return fetch(reader->remote, name, xml, error) &&
           g_markup_parse_context_parse(context, xml->str, (gssize)strlen(xml->str), error) &&
           g_markup_parse_context_end_parse(context, error);
}

static int by_number(const void *left, const void *right)
{
    const Described *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

/* GDB rejects a feature that lacks a register. So one too wide takes its feature with it. */
static void list_registers(Remote *remote, GArray *all)
{
    g_array_sort(all, by_number);
    const Described *described = (const Described *)all->data;
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < all->len; i++) {
        if (described[i].reg.bits > WIDEST_REGISTER &&
            described[i].reg.feature != described[0].reg.feature)
            g_hash_table_add(dropped, (void *)described[i].reg.feature);
    }
    size_t offset = 0;
    for (unsigned i = 0; i < all->len; i++) {
        Slot slot = {described[i].number, offset, (described[i].reg.bits + 7) / 8};
        offset += slot.size;
        if (described[i].reg.bits <= WIDEST_REGISTER &&
            !g_hash_table_contains(dropped, described[i].reg.feature))
            remote_add_register(remote, described[i].reg, slot);
    }
}

/* Everything else knows the program counter as "pc". */
static void settle_pc(Target *target)
{
    static const char *const names[] = {"pc", "rip", "eip", "pswa"};
    const Register *pc = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !pc; i++)
        pc = target_find_register(target, names[i]);
    if (!pc)
        return;
    target->address_size = pc->bits > 32 ? 8 : 4;
    Register alias = {"pc", pc->bits, ALIAS_FEATURE, "code_ptr", pc->id};
    if (!target_find_register(target, "pc"))
        g_array_append_val(target->registers, alias);
}

bool remote_read_description(Remote *remote, GError **error)
{
    g_autoptr(GArray) described = g_array_new(false, false, sizeof(Described));
    if (!read_file(&(Reader){.remote = remote, .described = described}, "target.xml", error))
        return fail_within(error, "reading the GDB server's target description: ");
    list_registers(remote, described);
    settle_pc(&remote->target);
    return true;
}
