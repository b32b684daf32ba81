/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/annotate.h"

#include "report/summary.h"
#include "report/table.h"
#include "report/view.h"
#include "symbol/disassembly.h"
#include "symbol/image.h"
#include "symbol/sites.h"
#include "symbol/sorted.h"
#include "symbol/source.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FIGURE_COLUMNS 4
#define LONGEST_LISTING (1 << 20) /* bytes of code; a damaged symbol may claim any size */

/* The sampled code of one function symbol. */
typedef struct {
    const Function *function;
    const char *name;
    const char *annotated; /* the whole name of what was asked for: this, or code inlined here */
    GPtrArray *entries;
    Tally tally;
} Host;

typedef struct {
    const Profile *profile;
    Symbols *symbols;
    GHashTable *wanted; /* a set of names, as in a Frame */
    const TextStyle *style;
    Whole whole;
    GHashTable *hosts; /* by Function */
    Sources *sources;
    const char *unread_source; /* the first file that could not be read */
} Annotator;

/* The whole name of the wanted function if the code at `address` is its own or inlined in it. */
static const char *match_at(const Annotator *annotator, uint64_t address)
{
    Frames frames = symbols_frames_without_lines(annotator->symbols, address);
    for (unsigned i = frames.count; i-- > 0;)
        if (g_hash_table_contains(annotator->wanted, frames.frame[i].function))
            return frames.frame[i].function;
    return NULL;
}

static void host_free(void *data)
{
    Host *host = data;
    g_ptr_array_unref(host->entries);
    g_free(host);
}

static Host *host_for(Annotator *annotator, const Function *function, const char *annotated)
{
    Host *host = g_hash_table_lookup(annotator->hosts, function);
    if (!host) {
        Frames frames = symbols_frames(annotator->symbols, function->address);
        host = g_new0(Host, 1);
        host->function = function;
        host->name = frames.frame[frames.count - 1].function;
        host->annotated = annotated;
        host->entries = g_ptr_array_new();
        g_hash_table_insert(annotator->hosts, (void *)function, host);
    }
    return host;
}

static void find_sampled_hosts(Annotator *annotator)
{
    for (unsigned i = 0; i < annotator->profile->entries->len; i++) {
        ProfileEntry *entry = g_ptr_array_index(annotator->profile->entries, i);
        if (entry->key.depth == 0 || entry->key.kind == SAMPLE_INVALID)
            continue;
        uint64_t address = entry->key.stack[0];
        const Function *function = symbols_function(annotator->symbols, address);
        const char *annotated = function ? match_at(annotator, address) : NULL;
        if (annotated) {
            Host *host = host_for(annotator, function, annotated);
            g_ptr_array_add(host->entries, entry);
            tally_add(&host->tally, entry, &annotator->whole);
        }
    }
}

static void find_unsampled_hosts(Annotator *annotator, const GArray *sites)
{
    for (unsigned i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        const Function *function = symbols_function(annotator->symbols, site->address);
        if (function && site->function)
            host_for(annotator, function, site->function);
    }
}

static bool same_line(const Frame *a, const Frame *b)
{
    return a->file == b->file && a->line == b->line;
}

/* In place of a disassembly: an Instruction without text for each run of code from one line. */
static GArray *runs_of(const Annotator *annotator, const Function *function)
{
    GArray *runs = g_array_new(false, false, sizeof(Instruction));
    uint64_t size = MIN(function->size, LONGEST_LISTING);
    Frame last = {0};
    const char *last_match = NULL;
    for (uint64_t at = function->address; at - function->address < size; at++) {
        const char *match = match_at(annotator, at);
        Frames frames = symbols_frames(annotator->symbols, at);
        if (frames.count == 0 ||
            (runs->len > 0 && same_line(frames.frame, &last) && match == last_match))
            continue;
        g_array_append_vals(runs, &(Instruction){.address = at, .text = ""}, 1);
        last = frames.frame[0];
        last_match = match;
    }
    return runs;
}

/* Returns one Tally for each instruction. */
static Tally *tally_instructions(const Host *host, GArray *instructions, const Whole *whole)
{
    Tally *tallies = g_new0(Tally, instructions->len);
    for (unsigned i = 0; i < host->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(host->entries, i);
        Instruction *at = LAST_AT_OR_BELOW(instructions, Instruction, entry->key.stack[0]);
        if (at)
            tally_add(&tallies[at - &g_array_index(instructions, Instruction, 0)], entry, whole);
    }
    return tallies;
}

static void add_source_row(Table *table, Annotator *annotator, const Frame *frame)
{
    const char *line = sources_line(annotator->sources, frame->file, frame->line);
    if (!line && !annotator->unread_source)
        annotator->unread_source = frame->file;
    g_autofree char *text = g_strdup(line ? line : "");
    table_skip(table, FIGURE_COLUMNS);
    table_cell(table, INK_CYAN, "%s:%u", file_basename(frame->file), frame->line);
    table_text(table, INK_CYAN, g_strstrip(g_strdelimit(text, "\t", ' ')));
}

static void add_instruction_row(Table *table, const Instruction *instruction, const Share *share,
                                const Share *host, double hottest_percent)
{
    if (share->samples == 0) {
        table_skip(table, FIGURE_COLUMNS);
    } else {
        double local = 100 * share->percent / host->percent;
        table_cell(table, INK_PLAIN, "%.2f%%", share->percent);
        table_share_error(table, share);
        table_cell(table, heat_ink(local), "%.1f%%", local);
        table_bar(table, heat_ink(local), share->percent / hottest_percent);
    }
    table_cell(table, INK_DIM, "%s%08" PRIx64, instruction->starts_block ? "> " : "",
               instruction->address);
    table_cell(table, share->samples ? INK_PLAIN : INK_DIM, "    %s", instruction->text);
}

static void add_rows(Table *table, Annotator *annotator, const Host *host, GArray *instructions)
{
    g_autofree Tally *tallies = tally_instructions(host, instructions, &annotator->whole);
    Share whole_host = share_of(&host->tally, &annotator->whole);
    double hottest = 0;
    for (unsigned i = 0; i < instructions->len; i++)
        hottest = fmax(hottest, share_of(&tallies[i], &annotator->whole).percent);

    Frame shown = {0};
    for (unsigned i = 0; i < instructions->len; i++) {
        const Instruction *instruction = &g_array_index(instructions, Instruction, i);
        if (!match_at(annotator, instruction->address))
            continue;
        Frame frame = symbols_frames(annotator->symbols, instruction->address).frame[0];
        if (frame.file && frame.line && !instruction->is_data && !same_line(&frame, &shown)) {
            add_source_row(table, annotator, &frame);
            shown = frame;
        }
        Share share = share_of(&tallies[i], &annotator->whole);
        add_instruction_row(table, instruction, &share, &whole_host, hottest);
    }
}

static void render_host(GString *out, Annotator *annotator, const Host *host, GArray *instructions)
{
    Share share = share_of(&host->tally, &annotator->whole);
    bool inlined = !g_str_equal(host->annotated, host->name);
    g_string_append_c(out, '\n');
    append_line(out, annotator->style, INK_BOLD, "%s%s%s: %.2f%%, %.4f s", host->annotated,
                inlined ? ", inlined in " : "", inlined ? host->name : "", share.percent,
                share.seconds);

    g_autoptr(Table) table = table_new(annotator->style);
    table_column(table, "Share", ALIGN_RIGHT);
    table_column(table, "Error", ALIGN_RIGHT);
    table_column(table, "Local", ALIGN_RIGHT);
    table_column(table, "", ALIGN_LEFT);
    table_column(table, "Address", ALIGN_RIGHT);
    table_column(table, "Code", ALIGN_LEFT);
    add_rows(table, annotator, host, instructions);
    table_render(table, out);
    if (instructions->len == 0)
        append_line(out, annotator->style, INK_DIM, "The ELF file has its name, but not its code.");
}

static int compare_hosts(const void *left, const void *right)
{
    const Host *a = left, *b = right;
    return a->tally.time != b->tally.time ? COMPARE(b->tally.time, a->tally.time)
                                          : COMPARE(a->function->address, b->function->address);
}

/* Not so for a ROM's function, or for one of several that share an address. */
static bool has_code(Symbols *symbols, const char *name)
{
    g_autoptr(GArray) sites = symbols_find_sites(symbols, name, NULL);
    return sites && symbols_function(symbols, g_array_index(sites, Site, 0).address);
}

/* The name lives as long as the symbols. */
static const char *busiest_function(const Annotator *annotator)
{
    g_autoptr(Report) report =
        report_new(annotator->profile, annotator->symbols, DEFAULT_VIEW, NULL);
    const ReportRow *busiest = NULL;
    for (unsigned i = 0; i < report->rows->len; i++) {
        const ReportRow *row = report_row(report, i);
        bool better = !busiest || (row_mostly_asleep(busiest) && !row_mostly_asleep(row));
        if (better && row->place.name[0] != '[' && has_code(annotator->symbols, row->place.name))
            busiest = row;
    }
    return busiest ? busiest->place.name : NULL;
}

static bool find_hosts(Annotator *annotator, const char *where, GError **error)
{
    if (symbols_images(annotator->symbols)->len == 0)
        return fail(error, ERROR_INVALID, "annotating needs the firmware's ELF file");
    where = where ?: busiest_function(annotator);
    if (!where)
        return fail(error, ERROR_INVALID, "no sample lies in a function of the ELF file");
    g_autoptr(GArray) sites = symbols_find_sites(annotator->symbols, where, error);
    if (!sites)
        return false;
    for (unsigned i = 0; i < sites->len; i++)
        if (g_array_index(sites, Site, i).function)
            g_hash_table_add(annotator->wanted, (char *)g_array_index(sites, Site, i).function);

    find_sampled_hosts(annotator);
    if (g_hash_table_size(annotator->hosts) == 0)
        find_unsampled_hosts(annotator, sites);
    return g_hash_table_size(annotator->hosts) > 0 ||
           fail(error, ERROR_INVALID, "the ELF file does not hold the code of '%s'", where);
}

bool annotate(GString *out, const Profile *profile, Symbols *symbols, const char *function,
              const TextStyle *style, GError **error)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(NULL, NULL, NULL, host_free);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Sources) sources = sources_new(symbols);
    Annotator annotator = {profile,           symbols, wanted,  style,
                           whole_of(profile), hosts,   sources, NULL};
    if (!find_hosts(&annotator, function, error))
        return false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Disassembly) disassembly = disassembly_new(symbols, hosts, &failure);
    if (!disassembly)
        g_warning("only the source is shown: %s", failure->message);

    Summary summary = summary_of(profile, symbols, &annotator.whole);
    render_summary(out, &summary, style);
    g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_values(hosts), compare_hosts);
    for (const GList *next = ranked; next; next = next->next) {
        const Host *host = next->data;
        g_autoptr(GArray) runs = disassembly ? NULL : runs_of(&annotator, host->function);
        render_host(out, &annotator, host, runs ?: disassembly_of(disassembly, host->function));
    }
    if (annotator.unread_source)
        g_warning("cannot read the source in %s; if it has moved, give --source-map OLD=NEW",
                  annotator.unread_source);
    return true;
}
