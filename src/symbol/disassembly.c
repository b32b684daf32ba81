/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/disassembly.h"

#include "symbol/image.h"
#include "symbol/sorted.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MNEMONIC_WIDTH 7

struct Disassembly {
    GHashTable *instructions; /* GArray of Instruction, by Function */
    GStringChunk *strings;
};

static char *find_objdump(const Arch *arch, GError **error)
{
    const char *chosen = g_getenv("OBJDUMP");
    if (chosen && *chosen)
        return g_strdup(chosen);
    for (const char *const *name = arch->objdumps; *name; name++) {
        char *path = g_find_program_in_path(*name);
        if (path)
            return path;
    }
    error_set(error, ERROR_UNSUPPORTED,
              "no disassembler: put %s or llvm-objdump on the PATH, or name one in $OBJDUMP",
              arch->objdumps[0]);
    return NULL;
}

/* Returns what it prints for [start, end), in the file's own addresses. */
static char *run_objdump(const Image *image, uint64_t start, uint64_t end, GError **error)
{
    g_autofree char *program = find_objdump(image->arch, error);
    if (!program)
        return NULL;
    g_autofree char *from = g_strdup_printf("--start-address=0x%" PRIx64, start - image->offset);
    g_autofree char *to = g_strdup_printf("--stop-address=0x%" PRIx64, end - image->offset);
    /* Absolute, or a name that starts with '-' or '@' would be taken for options. */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *path = g_path_is_absolute(image->path)
                                ? g_strdup(image->path)
                                : g_build_filename(folder, image->path, NULL);
    char *argv[] = {program, "-d", "-z", "-C", "--no-show-raw-insn", from, to, path, NULL};

    g_autofree char *output = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint,
                      &status, error))
        return NULL;
    if (!g_spawn_check_wait_status(status, NULL)) {
        error_set(error, ERROR_INVALID, "%s failed: %s", program,
                  g_strstrip(g_strdelimit(complaint, "\n", ' ')));
        return NULL;
    }
    return g_steal_pointer(&output);
}

/* Objdump's tabs become a column for the mnemonic, and single spaces. */
static const char *keep_text(Disassembly *disassembly, char *text)
{
    g_strstrip(g_strdelimit(text, "\t", ' '));
    int length = strcspn(text, " ");
    g_autoptr(GString) tidy = g_string_new(NULL);
    g_string_printf(tidy, "%-*.*s", text[length] ? MNEMONIC_WIDTH : 0, length, text);
    for (const char *next = text + length; *next; next++)
        if (next[0] != ' ' || next[1] != ' ')
            g_string_append_c(tidy, *next);
    return g_string_chunk_insert(disassembly->strings, tidy->str);
}

/* Takes lines such as " 8000124:\tbne.n\t8000118 <crc+0x4>", and passes over all others. */
static void parse_line(Disassembly *disassembly, const Image *image, char *line)
{
    char *rest;
    uint64_t address = g_ascii_strtoull(line, &rest, 16) + image->offset;
    if (rest == line || *rest != ':')
        return;
    const Function *function = image_function(image, address);
    GArray *instructions = function ? disassembly_of(disassembly, function) : NULL;
    if (!instructions)
        return;

    if (instructions->len > 0) {
        Instruction *previous = &g_array_index(instructions, Instruction, instructions->len - 1);
        if (address <= previous->address) /* an overlay */
            return;
        previous->size = address - previous->address;
    }
    Instruction instruction = {
        .address = address,
        .size = function->address + function->size - address,
        .text = keep_text(disassembly, rest + 1),
    };
    /* LLVM shows the bytes of data before the directive, whatever it is told. */
    instruction.is_data = instruction.text[0] == '.' || strstr(instruction.text, " .word ") ||
                          strstr(instruction.text, " .short ") ||
                          strstr(instruction.text, " .byte ");
    g_array_append_val(instructions, instruction);
}

/* A direct branch ends in its target: "8000118 <crc+0x4>". */
static Instruction *branch_target(const Image *image, GArray *instructions, const char *text)
{
    const char *digits = strstr(text, " <");
    if (!digits)
        return NULL;
    while (digits > text && g_ascii_isxdigit(digits[-1]))
        digits--;
    uint64_t address = g_ascii_strtoull(digits, NULL, 16) + image->offset;
    Instruction *target = LAST_AT_OR_BELOW(instructions, Instruction, address);
    return target && target->address == address ? target : NULL;
}

static void mark_blocks(const Image *image, const GRegex *branch, GArray *instructions)
{
    bool after_branch = true, after_data = false;
    for (unsigned i = 0; i < instructions->len; i++) {
        Instruction *instruction = &g_array_index(instructions, Instruction, i);
        instruction->starts_block |= after_branch || instruction->is_data != after_data;
        after_data = instruction->is_data;
        after_branch = g_regex_match(branch, instruction->text, 0, NULL);
        Instruction *target =
            after_branch ? branch_target(image, instructions, instruction->text) : NULL;
        if (target)
            target->starts_block = true;
    }
}

static bool disassemble_image(Disassembly *disassembly, const Image *image, GError **error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (unsigned i = 0; i < image->functions->len; i++) {
        Function *function = &g_array_index(image->functions, Function, i);
        if (disassembly_of(disassembly, function))
            g_ptr_array_add(wanted, function);
    }
    if (wanted->len == 0)
        return true;

    if (!image->arch->objdumps)
        return fail(error, ERROR_UNSUPPORTED, "cannot disassemble code for %s", image->arch->name);
    const Function *first = wanted->pdata[0], *last = wanted->pdata[wanted->len - 1];
    g_autofree char *output = run_objdump(image, first->address, last->address + last->size, error);
    if (!output)
        return false;
    for (char *rest, *line = strtok_r(output, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        parse_line(disassembly, image, line);

    g_autoptr(GRegex) branch = g_regex_new(image->arch->branch_pattern, G_REGEX_RAW, 0, NULL);
    for (unsigned i = 0; i < wanted->len; i++)
        mark_blocks(image, branch, disassembly_of(disassembly, wanted->pdata[i]));
    return true;
}

Disassembly *disassembly_new(const Symbols *symbols, GHashTable *functions, GError **error)
{
    g_autoptr(Disassembly) disassembly = g_new(Disassembly, 1);
    disassembly->instructions =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    disassembly->strings = g_string_chunk_new(BUFSIZ);

    GHashTableIter iterator;
    void *function;
    g_hash_table_iter_init(&iterator, functions);
    while (g_hash_table_iter_next(&iterator, &function, NULL))
        g_hash_table_insert(disassembly->instructions, function,
                            g_array_new(FALSE, FALSE, sizeof(Instruction)));

    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = g_ptr_array_index(images, i);
        if (!disassemble_image(disassembly, image, error)) {
            g_prefix_error(error, "%s: ", image->path);
            return NULL;
        }
    }
    return g_steal_pointer(&disassembly);
}

void disassembly_free(Disassembly *disassembly)
{
    if (!disassembly)
        return;
    g_hash_table_unref(disassembly->instructions);
    g_string_chunk_free(disassembly->strings);
    g_free(disassembly);
}

GArray *disassembly_of(const Disassembly *disassembly, const Function *function)
{
    return g_hash_table_lookup(disassembly->instructions, function);
}
