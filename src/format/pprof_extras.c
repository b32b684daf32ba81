/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/pprof.h"

#include "base/number.h"
#include "format/intake.h"
#include "report/calls.h"

#include <inttypes.h>
#include <jansson.h>
#include <zlib.h>

#define EXTRAS_VERSION 2
#define VERSION_WITH_COUNTED_GROUPS 1

static uLong checksum_add(uLong checksum, uint64_t value)
{
    uint8_t bytes[sizeof value];
    store_le(bytes, sizeof bytes, value);
    return crc32(checksum, bytes, sizeof bytes);
}

/* Tools that merge or filter samples keep the comments, which then describe another profile. */
static json_int_t checksum_entries(const Profile *profile)
{
    uLong checksum = 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        checksum = checksum_add(checksum, entry->samples);
        for (unsigned level = 0; level < entry->key.depth; level++)
            checksum = checksum_add(checksum, entry->key.stack[level]);
    }
    return checksum;
}

static json_t *encode_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

/* Most files have few of these times, and a missing one reads as 0. */
static void set_time(json_t *object, const char *key, Nanoseconds time)
{
    if (time != 0)
        json_object_set_new(object, key, json_integer(time));
}

static Nanoseconds get_time(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static json_t *encode_cores(const Profile *profile)
{
    json_t *cores = json_array();
    for (unsigned i = 0; i < profile->cores->len; i++) {
        const ProfileCore *core = profile_core(profile, i);
        g_autofree char *name = g_utf8_make_valid(core->name, -1);
        json_array_append_new(
            cores, json_pack("{ss ss? si sb sI sI sI sI sI sb}", "name", name, "architecture",
                             core->architecture, "address_size", core->address_size, "big_endian",
                             core->endian == ENDIAN_BIG, "time", (json_int_t)core->time, "stopped",
                             (json_int_t)core->stopped, "halts", (json_int_t)core->halts, "lost",
                             (json_int_t)core->lost, "cycles", (json_int_t)core->cycles,
                             "sleep_measured", core->sleep_measured));
        if (core->sleep_inferred)
            json_object_set_new(json_array_get(cores, i), "sleep_inferred", json_true());
        for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
            set_time(json_array_get(cores, i), gap_names[cause], core->gaps[cause]);
        set_time(json_array_get(cores, i), "timer_lead", core->timer_lead);
        set_time(json_array_get(cores, i), "excluded", core->excluded);
        set_time(json_array_get(cores, i), "unclocked", core->unclocked);
    }
    return cores;
}

static json_t *encode_arcs(const Profile *profile)
{
    json_t *arcs = json_array();
    for (unsigned i = 0; i < profile->arcs->len; i++) {
        const ProfileArc *arc = &g_array_index(profile->arcs, ProfileArc, i);
        json_array_append_new(arcs, json_pack("[i o o I]", arc->core, encode_address(arc->from),
                                              encode_address(arc->to), (json_int_t)arc->count));
    }
    return arcs;
}

static json_t *encode_timings(const Profile *profile)
{
    json_t *timings = json_array();
    for (unsigned i = 0; i < profile->timings->len; i++) {
        const ProfileTiming *timing = &g_array_index(profile->timings, ProfileTiming, i);
        json_array_append_new(
            timings, json_pack("[i o I I I I I I]", timing->core, encode_address(timing->function),
                               (json_int_t)timing->calls, (json_int_t)timing->self,
                               (json_int_t)timing->outermost, (json_int_t)timing->total,
                               (json_int_t)timing->shortest, (json_int_t)timing->longest));
    }
    return timings;
}

static json_t *encode_fingerprints(const Profile *profile)
{
    json_t *fingerprints = json_array();
    for (unsigned i = 0; i < profile->fingerprints->len; i++) {
        const CodeFingerprint *fingerprint =
            &g_array_index(profile->fingerprints, CodeFingerprint, i);
        g_autofree char *code = g_base64_encode(fingerprint->bytes, sizeof fingerprint->bytes);
        json_array_append_new(fingerprints,
                              json_pack("[o s]", encode_address(fingerprint->address), code));
    }
    return fingerprints;
}

/*
 * "a300c," says that an entry has 300 ns in the first group and the rest of its time in the third.
 * Arrays would take many times longer to parse than all the rest of the file.
 */
static json_t *encode_groups(const Profile *profile)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const Nanoseconds *groups = profile_entry_at(profile, i)->groups;
        Nanoseconds rest = profile_entry_at(profile, i)->time;
        for (unsigned group = 0; group < PROFILE_GROUPS; group++) {
            char item[sizeof "a-9223372036854775808"];
            if (groups[group] == 0)
                continue;
            snprintf(item, sizeof item, "%c%" PRId64, 'a' + group, groups[group]);
            rest -= groups[group];
            g_string_append_len(text, item, rest != 0 ? -1 : 1);
        }
        g_string_append_c(text, ',');
    }
    return json_stringn(text->str, text->len);
}

static bool shows_stacks(const Profile *profile)
{
    Profile samples_alone = {.entries = profile->entries};
    return profile_has_stacks(&samples_alone);
}

char *extras_encode(const Profile *profile)
{
    json_auto_t *extras = json_pack(
        "{si sI ss? so so so so}", "version", EXTRAS_VERSION, "checksum", checksum_entries(profile),
        "method", profile->method, "cores", encode_cores(profile), "arcs", encode_arcs(profile),
        "witnesses", encode_fingerprints(profile), "groups", encode_groups(profile));
    if (profile->timings->len > 0)
        json_object_set_new(extras, "timings", encode_timings(profile));
    if (memcmp(&profile->call_gaps, &(CallGaps){0}, sizeof(CallGaps)) != 0)
        json_object_set_new(extras, "call_gaps", json_call_gaps(&profile->call_gaps));
    set_time(extras, "time_without_calls", profile->time_without_calls);
    if (profile->stacks && !shows_stacks(profile))
        json_object_set_new(extras, "stacks", json_true());
    if (profile->selection)
        json_object_set_new(extras, "selection", json_text(profile->selection));
    extras_encode_work(extras, profile);
    g_autofree char *text = json_dumps(extras, JSON_COMPACT);
    return g_strconcat(EXTRAS_PREFIX, text, NULL);
}

static bool fail_damaged(GError **error, const char *part)
{
    return fail(error, ERROR_INVALID, "its ocdprof comment is damaged (%s)", part);
}

static bool decode_core_identity(json_t *json, Profile *profile, GError **error)
{
    const char *name;
    json_t *architecture;
    json_int_t address_size;
    int big_endian;
    if (json_unpack(json, "{ss so sI sb}", "name", &name, "architecture", &architecture,
                    "address_size", &address_size, "big_endian", &big_endian) != 0 ||
        (address_size != 0 && address_size != 4 && address_size != 8))
        return fail_damaged(error, "cores");

    unsigned index;
    if (!intake_core(profile, name, &index, error))
        return false;
    ProfileCore *core = profile_core(profile, index);
    g_free(core->architecture);
    core->architecture = g_strdup(json_string_value(architecture));
    core->address_size = address_size;
    core->endian = big_endian ? ENDIAN_BIG : ENDIAN_LITTLE;
    return true;
}

Extras *extras_open(const char *text, Profile *profile, GError **error)
{
    json_auto_t *extras = json_loads(text, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(extras, "version"));
    if (version > EXTRAS_VERSION) {
        error_set(error, ERROR_UNSUPPORTED, "a newer ocdprof wrote it (version %lld)", version);
        return NULL;
    }
    if (version < 1) {
        (void)fail_damaged(error, "version");
        return NULL;
    }

    json_t *cores = json_object_get(extras, "cores");
    for (size_t i = 0; i < json_array_size(cores); i++)
        if (!decode_core_identity(json_array_get(cores, i), profile, error))
            return NULL;
    return json_incref(extras);
}

static bool decode_core_totals(json_t *json, ProfileCore *core)
{
    json_int_t time, stopped, halts, lost, cycles;
    int sleep_measured;
    if (json_unpack(json, "{sI sI sI sI sI sb}", "time", &time, "stopped", &stopped, "halts",
                    &halts, "lost", &lost, "cycles", &cycles, "sleep_measured",
                    &sleep_measured) != 0)
        return false;

    core->time = time;
    core->stopped = stopped;
    core->halts = halts;
    core->lost = lost;
    core->cycles = cycles;
    core->sleep_measured = sleep_measured;
    core->sleep_inferred = json_is_true(json_object_get(json, "sleep_inferred"));
    for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        core->gaps[cause] = get_time(json, gap_names[cause]);
    core->excluded = get_time(json, "excluded");
    core->unclocked = get_time(json, "unclocked");
    core->timer_lead = get_time(json, "timer_lead");
    return core->timer_lead == 0 || (core->timer_lead > 0 && core->timer_lead <= stopped);
}

static bool decode_cores(json_t *cores, Profile *profile)
{
    if (json_array_size(cores) != profile->cores->len)
        return false;
    for (unsigned i = 0; i < profile->cores->len; i++)
        if (!decode_core_totals(json_array_get(cores, i), profile_core(profile, i)))
            return false;
    return true;
}

static bool decode_address(const char *text, uint64_t *address)
{
    return parse_unsigned(text, "address", 0, UINT64_MAX, address, NULL);
}

static bool decode_arcs(json_t *arcs, Profile *profile)
{
    for (size_t i = 0; i < json_array_size(arcs); i++) {
        json_int_t core, count;
        const char *from, *to;
        ProfileArc arc;
        if (json_unpack(json_array_get(arcs, i), "[I s s I]", &core, &from, &to, &count) != 0 ||
            core < 0 || core >= profile->cores->len || !decode_address(from, &arc.from) ||
            !decode_address(to, &arc.to))
            return false;
        arc.core = core;
        arc.count = count;
        g_array_append_val(profile->arcs, arc);
    }
    return true;
}

static bool decode_timings(json_t *timings, Profile *profile)
{
    for (size_t i = 0; i < json_array_size(timings); i++) {
        json_int_t core, calls, self, outermost, total, shortest, longest;
        const char *text;
        uint64_t function;
        if (json_unpack(json_array_get(timings, i), "[I s I I I I I I]", &core, &text, &calls,
                        &self, &outermost, &total, &shortest, &longest) != 0 ||
            core < 0 || core >= profile->cores->len || !decode_address(text, &function))
            return false;
        ProfileTiming timing = {core, function, calls, self, outermost, total, shortest, longest};
        g_array_append_val(profile->timings, timing);
    }
    return true;
}

static bool decode_call_gaps(json_t *json, CallGaps *gaps)
{
    json_int_t uncounted = 0, untimed = 0, too_deep = 0, abandoned = 0;
    if (json && json_unpack(json, "{sI sI sI sI}", "uncounted", &uncounted, "untimed", &untimed,
                            "too_deep", &too_deep, "abandoned", &abandoned) != 0)
        return false;
    *gaps = (CallGaps){uncounted, untimed, too_deep, abandoned};
    return true;
}

static bool decode_fingerprints(json_t *fingerprints, Profile *profile)
{
    for (size_t i = 0; i < json_array_size(fingerprints); i++) {
        const char *address, *code;
        CodeFingerprint fingerprint;
        if (json_unpack(json_array_get(fingerprints, i), "[s s]", &address, &code) != 0 ||
            !decode_address(address, &fingerprint.address))
            return false;

        size_t size;
        g_autofree uint8_t *bytes = g_base64_decode(code, &size);
        if (size != sizeof fingerprint.bytes)
            return false;
        memcpy(fingerprint.bytes, bytes, size);
        g_array_append_val(profile->fingerprints, fingerprint);
    }
    return true;
}

static bool decode_groups(const char *text, bool counted, Profile *profile)
{
    if (!text)
        return false;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        ProfileEntry *entry = profile_entry_at(profile, i);
        int64_t all = counted ? (int64_t)entry->samples : entry->time, rest = all;
        /* A group of time may be negative, and others then larger, but never by this much. */
        int64_t least = counted ? 0 : -all, most = all - least;
        for (char last = 'a' - 1; *text > last && *text < 'a' + PROFILE_GROUPS;) {
            last = *text++;
            bool has_number = g_ascii_isdigit(*text) || *text == '-';
            int64_t amount = has_number ? g_ascii_strtoll(text, (char **)&text, 10) : rest;
            if (amount < least || amount > most || rest - amount < least)
                return false;
            entry->groups[last - 'a'] = amount;
            rest -= amount;
        }
        if (*text++ != ',')
            return false;
        if (rest != 0)
            memset(entry->groups, 0, sizeof entry->groups);
        else if (counted)
            entry_scale_groups(entry);
    }
    return true;
}

bool extras_apply(Extras *extras, Profile *profile, GError **error)
{
    if (json_integer_value(json_object_get(extras, "checksum")) != checksum_entries(profile))
        return true;

    profile->method = g_strdup(json_string_value(json_object_get(extras, "method")));
    if (!decode_cores(json_object_get(extras, "cores"), profile))
        return fail_damaged(error, "cores");
    if (!decode_arcs(json_object_get(extras, "arcs"), profile))
        return fail_damaged(error, "arcs");
    if (!decode_timings(json_object_get(extras, "timings"), profile))
        return fail_damaged(error, "timings");
    if (!decode_call_gaps(json_object_get(extras, "call_gaps"), &profile->call_gaps))
        return fail_damaged(error, "call_gaps");
    if (!decode_fingerprints(json_object_get(extras, "witnesses"), profile))
        return fail_damaged(error, "witnesses");
    if (!extras_decode_work(extras, profile))
        return fail_damaged(error, "passes or watched variables");
    profile->time_without_calls = get_time(extras, "time_without_calls");
    profile->stacks = json_is_true(json_object_get(extras, "stacks"));
    profile->selection = g_strdup(json_string_value(json_object_get(extras, "selection")));
    bool counted =
        json_integer_value(json_object_get(extras, "version")) == VERSION_WITH_COUNTED_GROUPS;
    if (!decode_groups(json_string_value(json_object_get(extras, "groups")), counted, profile))
        return fail_damaged(error, "groups");
    return true;
}
