/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Callgrind's format, for KCachegrind and callgrind_annotate. Costs of one place add up. */
#include "format/encoders.h"

#include "format/frames.h"
#include "report/printable.h"

#include <inttypes.h>

#define UNKNOWN_FILE "???"

/* All calls from one line to one routine. */
typedef struct {
    Step site, callee;
    uint64_t exact_calls;
    uint64_t samples; /* with the callee's own callees, like `time` */
    Nanoseconds time;
} Call;

typedef struct {
    GString *out;
    Namer *namer;
    GHashTable *file_ids;     /* by path */
    GHashTable *routines_out; /* those whose name has been written */
    GPtrArray *calls;         /* Call */
    GHashTable *call_set;
} Writer;

static guint call_hash(const void *data)
{
    const Call *call = data;
    return (g_direct_hash(call->site.routine) + call->site.line) * 31 + call->callee.routine->index;
}

static gboolean call_equal(const void *left, const void *right)
{
    const Call *a = left, *b = right;
    return a->site.routine == b->site.routine && a->site.line == b->site.line &&
           a->callee.routine == b->callee.routine;
}

static Call *call_between(Writer *writer, const Step *site, const Step *callee)
{
    Call wanted = {.site = *site, .callee = *callee};
    Call *call = g_hash_table_lookup(writer->call_set, &wanted);
    if (!call) {
        call = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(writer->calls, call);
        g_hash_table_add(writer->call_set, call);
    }
    return call;
}

/* Names are numbered, and spelled out only the first time. */
static void put_name(Writer *writer, const char *key, unsigned id, const char *first_spelling)
{
    g_string_append_printf(writer->out, "%s=(%u)", key, id);
    if (first_spelling) {
        g_string_append_c(writer->out, ' ');
        append_printable(writer->out, *first_spelling ? first_spelling : "?");
    }
    g_string_append_c(writer->out, '\n');
}

static void put_place(Writer *writer, const char *file_key, const char *routine_key,
                      const Step *step)
{
    const Routine *routine = step->routine;
    const char *file = step->file ? step->file : routine->home ? routine->home : UNKNOWN_FILE;

    unsigned id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->file_ids, file));
    bool new_file = id == 0;
    if (new_file) {
        id = g_hash_table_size(writer->file_ids) + 1;
        g_hash_table_insert(writer->file_ids, (char *)file, GUINT_TO_POINTER(id));
    }
    put_name(writer, file_key, id, new_file ? file : NULL);

    bool new_routine = g_hash_table_add(writer->routines_out, (Routine *)routine);
    put_name(writer, routine_key, routine->index + 1, new_routine ? routine->name : NULL);
}

static void put_cost(Writer *writer, const Step *step, Nanoseconds time, uint64_t samples)
{
    g_string_append_printf(writer->out, "0x%" PRIx64 " %u %" PRId64 " %" PRIu64 "\n", step->address,
                           step->line, time, samples);
}

static void add_entry(Writer *writer, const ProfileEntry *entry)
{
    const GArray *steps = namer_stack(writer->namer, &entry->key);
    const Step *step = (const Step *)steps->data, *leaf = &step[steps->len - 1];
    put_place(writer, "fl", "fn", leaf);
    put_cost(writer, leaf, entry->time, entry->samples);

    /* Readers sum the calls into a routine, so in a recursion only the outermost may cost. */
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    for (; step < leaf; step++) {
        Call *call = call_between(writer, step, step + 1);
        if (g_hash_table_add(entered, (Routine *)step[1].routine)) {
            call->time += entry->time;
            call->samples += entry->samples;
        }
    }
}

static void add_arc(Writer *writer, const ProfileArc *arc)
{
    const GArray *steps = namer_address(writer->namer, arc->from);
    Step site = g_array_index(steps, Step, steps->len - 1);
    steps = namer_address(writer->namer, arc->to);
    call_between(writer, &site, &g_array_index(steps, Step, 0))->exact_calls +=
        scale_calls(arc->count, profile_call_coverage(writer->namer->profile));
}

/* The third event, which only these lines have. */
static void put_timing(Writer *writer, const ProfileTiming *timing)
{
    const Step *step = &g_array_index(namer_address(writer->namer, timing->function), Step, 0);
    put_place(writer, "fl", "fn", step);
    g_string_append_printf(writer->out, "0x%" PRIx64 " %u 0 0 %" PRIu64 "\n", step->address,
                           step->line, timing->self);
}

static void put_call(Writer *writer, const Call *call)
{
    /* Without exact counts, samples stand in. Readers take the cost of 0 calls as the caller's. */
    bool exact = writer->namer->profile->arcs->len > 0;
    uint64_t count = MAX(exact ? call->exact_calls : call->samples, 1);

    put_place(writer, "fl", "fn", &call->site);
    /* callgrind_annotate trips over a file that has calls but no cost of its own. */
    put_cost(writer, &call->site, 0, 0);
    put_place(writer, "cfi", "cfn", &call->callee);
    g_string_append_printf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", count,
                           call->callee.address, call->callee.line);
    put_cost(writer, &call->site, call->time, call->samples);
}

static void put_head(GString *out, const Profile *profile, const Symbols *symbols)
{
    const char *elf = first_elf(symbols);
    g_string_append(out, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: ");
    append_printable(out, elf ? elf : "firmware");
    g_string_append_printf(out,
                           "\npositions: instr line\n"
                           "events: Nanoseconds Samples%s\n"
                           "summary: %" PRId64 " %" PRIu64,
                           profile->timings->len ? " TimedCycles" : "", profile_time(profile),
                           profile_samples(profile));
    uint64_t timed = 0;
    for (unsigned i = 0; i < profile->timings->len; i++)
        timed += g_array_index(profile->timings, ProfileTiming, i).self;
    if (profile->timings->len > 0)
        g_string_append_printf(out, " %" PRIu64, timed);
    g_string_append(out, "\n\n");
}

GBytes *callgrind_encode(const Profile *profile, const SaveOptions *options,
                         G_GNUC_UNUSED GError **error)
{
    g_autoptr(Namer) namer = namer_new(profile, options->symbols);
    g_autoptr(GHashTable) file_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) routines_out = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) call_set = g_hash_table_new(call_hash, call_equal);
    Writer writer = {g_string_new(NULL), namer, file_ids, routines_out, calls, call_set};

    put_head(writer.out, profile, options->symbols);
    for (unsigned i = 0; i < profile->entries->len; i++)
        add_entry(&writer, profile_entry_at(profile, i));
    for (unsigned i = 0; i < profile->arcs->len; i++)
        add_arc(&writer, &g_array_index(profile->arcs, ProfileArc, i));
    for (unsigned i = 0; i < profile->timings->len; i++)
        put_timing(&writer, &g_array_index(profile->timings, ProfileTiming, i));
    for (unsigned i = 0; i < calls->len; i++)
        put_call(&writer, g_ptr_array_index(calls, i));
    return g_string_free_to_bytes(writer.out);
}
