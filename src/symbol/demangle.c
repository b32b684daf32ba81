/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/demangle.h"

#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again, differently */
#include <libiberty/demangle.h>

#include <setjmp.h>

/* Back-references let a short symbol stand for gigabytes. Such a one stays mangled. */
#define MAX_NAME_LENGTH 16384

struct Demangler {
    GHashTable *name_by_symbol; /* by pointer */
    GStringChunk *names;
    GString *output;
    jmp_buf too_long;
};

typedef int (*Scheme)(const char *symbol, int options, demangle_callbackref emit, void *data);

static const char *const clone_suffixes[] = {
    ".constprop.", ".isra.", ".part.",   ".cold",         ".lto_priv.",
    ".localalias", ".llvm.", ".__uniq.", ".specialized.",
};

Demangler *demangler_new(void)
{
    Demangler *demangler = g_new0(Demangler, 1);
    demangler->name_by_symbol = g_hash_table_new(NULL, NULL);
    demangler->names = g_string_chunk_new(MAX_NAME_LENGTH);
    demangler->output = g_string_new(NULL);
    return demangler;
}

void demangler_free(Demangler *demangler)
{
    g_hash_table_unref(demangler->name_by_symbol);
    g_string_chunk_free(demangler->names);
    g_string_free(demangler->output, TRUE);
    g_free(demangler);
}

static size_t length_without_clone_suffix(const char *symbol)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < G_N_ELEMENTS(clone_suffixes); i++)
            if (dot > symbol && dot[-1] != '.' && g_str_has_prefix(dot, clone_suffixes[i]))
                return dot - symbol;
    return strlen(symbol);
}

static void emit(const char *text, size_t length, void *data)
{
    Demangler *demangler = data;
    if (demangler->output->len + length > MAX_NAME_LENGTH)
        longjmp(demangler->too_long, 1); /* the only way to stop libiberty */
    g_string_append_len(demangler->output, text, length);
}

static bool try_scheme(Demangler *demangler, Scheme scheme, const char *symbol)
{
    g_string_truncate(demangler->output, 0);
    if (setjmp(demangler->too_long))
        return false;
    return scheme(symbol, DMGL_PARAMS | DMGL_ANSI, emit, demangler);
}

/* Decodes "$LT$" or "$ue9$" at the start of `text`. Returns its length, or 0 if it is neither. */
static size_t decode_escape(const char *text, gunichar *character)
{
    static const char *const escapes[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
                                          ">$GT$", "($LP$", ")$RP$", ",$C$"};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) {
        *character = (unsigned char)escapes[i][0];
        if (g_str_has_prefix(text, escapes[i] + 1))
            return strlen(escapes[i] + 1);
    }
    if (!g_str_has_prefix(text, "$u"))
        return 0;
    char *end;
    *character = g_ascii_strtoull(text + 2, &end, 16);
    return *end == '$' && *character && g_unichar_validate(*character) ? end + 1 - text : 0;
}

/* In Rust's older names, libiberty leaves the rest of a part undecoded after a letter beyond ASCII.
 */
static void finish_rust_name(GString *name)
{
    g_autofree char *old = g_strdup(name->str);
    g_string_truncate(name, 0);
    for (const char *next = old; *next;) {
        gunichar character;
        size_t length = decode_escape(next, &character);
        if (length)
            g_string_append_unichar(name, character);
        else
            g_string_append_c(name, *next);
        next += length ?: 1;
    }
    g_string_replace(name, "..", "::", 0);
}

static const char *source_name(Demangler *demangler, const char *symbol)
{
    g_autofree char *original = g_strndup(symbol, length_without_clone_suffix(symbol));
    /* Rust's older names are valid C++ names too, so Rust has the first try. */
    bool is_rust = try_scheme(demangler, rust_demangle_callback, original);
    if (is_rust && strchr(demangler->output->str, '$'))
        finish_rust_name(demangler->output);
    bool demangled = is_rust || try_scheme(demangler, cplus_demangle_v3_callback, original);
    return g_string_chunk_insert(demangler->names, demangled ? demangler->output->str : original);
}

const char *demangle(Demangler *demangler, const char *symbol)
{
    if (symbol[0] != '_' && !strchr(symbol, '.'))
        return symbol;

    const char *name = g_hash_table_lookup(demangler->name_by_symbol, symbol);
    if (!name) {
        name = source_name(demangler, symbol);
        g_hash_table_insert(demangler->name_by_symbol, (void *)symbol, (void *)name);
    }
    return name;
}
