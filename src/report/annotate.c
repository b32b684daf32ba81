/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/annotate.h"

#include "report/summary.h"
#include "report/table.h"
#include "report/view.h"
#include "symbol/disassembly.h"
#include "symbol/image.h"
#include "symbol/sorted.h"
#include "symbol/source.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FIGURE_COLUMNS 4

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
    const char *wanted;
    const TextStyle *style;
    Whole whole;
    GHashTable *hosts; /* by Function */
    Sources *sources;
} Annotator;

/* "run" stands for "run", "run(int)" and "motor::Pid::run(int)". */
static bool name_matches(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    for (const char *at = name; *at && (at = strstr(at, wanted)); at++) {
        bool starts = at == name || at[-1] == ':' || at[-1] == ' ';
        bool in_parameters = memchr(name, '(', at - name) && strchr(at, ')') && !strchr(at, '(');
        if (starts && !in_parameters && strchr("(<", at[length]))
            return true;
    }
    return false;
}

/* The whole name of the wanted function if the code at `address` is its own or inlined in it. */
static const char *match_at(const Annotator *annotator, const Function *function, uint64_t address)
{
    Frames frames = symbols_frames(annotator->symbols, address);
    if (frames.count > 0 && g_str_equal(function->symbol, annotator->wanted))
        return frames.frame[frames.count - 1].function;
    for (unsigned i = frames.count; i-- > 0;)
        if (name_matches(frames.frame[i].function, annotator->wanted))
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
        const char *annotated = function ? match_at(annotator, function, address) : NULL;
        if (annotated) {
            Host *host = host_for(annotator, function, annotated);
            g_ptr_array_add(host->entries, entry);
            tally_add(&host->tally, entry, &annotator->whole);
        }
    }
}

static void find_unsampled_hosts(Annotator *annotator)
{
    const GPtrArray *images = symbols_images(annotator->symbols);
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = g_ptr_array_index(images, i);
        for (unsigned j = 0; j < image->functions->len; j++) {
            const Function *function = &g_array_index(image->functions, Function, j);
            const char *annotated = match_at(annotator, function, function->address);
            if (annotated)
                host_for(annotator, function, annotated);
        }
    }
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

static void add_source_row(Table *table, const Annotator *annotator, const Frame *frame)
{
    const char *line = sources_line(annotator->sources, frame->file, frame->line);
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
        table_error(table, share->error);
        table_cell(table, heat_ink(local), "%.1f%%", local);
        table_bar(table, heat_ink(local), share->percent / hottest_percent);
    }
    table_cell(table, INK_DIM, "%s%08" PRIx64, instruction->starts_block ? "> " : "",
               instruction->address);
    table_cell(table, share->samples ? INK_PLAIN : INK_DIM, "    %s", instruction->text);
}

static void add_rows(Table *table, const Annotator *annotator, const Host *host,
                     GArray *instructions)
{
    g_autofree Tally *tallies = tally_instructions(host, instructions, &annotator->whole);
    Share whole_host = share_of(&host->tally, &annotator->whole);
    double hottest = 0;
    for (unsigned i = 0; i < instructions->len; i++)
        hottest = fmax(hottest, share_of(&tallies[i], &annotator->whole).percent);

    Frame shown = {0};
    for (unsigned i = 0; i < instructions->len; i++) {
        const Instruction *instruction = &g_array_index(instructions, Instruction, i);
        if (!match_at(annotator, host->function, instruction->address))
            continue;
        Frame frame = symbols_frames(annotator->symbols, instruction->address).frame[0];
        if (frame.file && frame.line && !instruction->is_data &&
            (frame.file != shown.file || frame.line != shown.line)) {
            add_source_row(table, annotator, &frame);
            shown = frame;
        }
        Share share = share_of(&tallies[i], &annotator->whole);
        add_instruction_row(table, instruction, &share, &whole_host, hottest);
    }
}

static void render_host(GString *out, const Annotator *annotator, const Host *host,
                        GArray *instructions)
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

/* The name lives as long as the symbols. */
static const char *busiest_function(const Annotator *annotator)
{
    g_autoptr(Report) report =
        report_new(annotator->profile, annotator->symbols, DEFAULT_VIEW, NULL);
    const ReportRow *busiest = NULL;
    for (unsigned i = 0; i < report->rows->len; i++) {
        const ReportRow *row = report_row(report, i);
        bool is_function = row->place.name[0] != '[';
        if (is_function && (!busiest || (row_mostly_asleep(busiest) && !row_mostly_asleep(row))))
            busiest = row;
    }
    return busiest ? busiest->place.name : NULL;
}

static bool find_hosts(Annotator *annotator, GError **error)
{
    if (symbols_images(annotator->symbols)->len == 0)
        return fail(error, ERROR_INVALID, "annotating needs the firmware's ELF file");
    if (!annotator->wanted)
        annotator->wanted = busiest_function(annotator);
    if (!annotator->wanted)
        return fail(error, ERROR_INVALID, "no sample lies in a function of the ELF file");

    find_sampled_hosts(annotator);
    if (g_hash_table_size(annotator->hosts) == 0)
        find_unsampled_hosts(annotator);
    return g_hash_table_size(annotator->hosts) > 0 ||
           fail(error, ERROR_INVALID, "the ELF file has no function '%s'", annotator->wanted);
}

bool annotate(GString *out, const Profile *profile, Symbols *symbols, const char *function,
              const TextStyle *style, GError **error)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(NULL, NULL, NULL, host_free);
    g_autoptr(Sources) sources = sources_new();
    Annotator annotator = {profile, symbols, function, style, whole_of(profile), hosts, sources};
    if (!find_hosts(&annotator, error))
        return false;
    g_autoptr(Disassembly) disassembly = disassembly_new(symbols, hosts, error);
    if (!disassembly)
        return false;

    Summary summary = summary_of(profile, symbols, &annotator.whole);
    render_summary(out, &summary, style);
    g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_values(hosts), compare_hosts);
    for (const GList *next = ranked; next; next = next->next) {
        const Host *host = next->data;
        render_host(out, &annotator, host, disassembly_of(disassembly, host->function));
    }
    return true;
}
