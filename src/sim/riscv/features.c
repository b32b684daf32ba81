/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/riscv/features.h"

#include "base/number.h"

typedef struct {
    const char *name;
    size_t offset;
    uint32_t usual, least, most;
} Feature;

static const Feature table[] = {
    {"v1", offsetof(RiscvFeatures, v1), 0, 0, 1},
    {"harts", offsetof(RiscvFeatures, harts), 1, 1, MOST_HARTS},
    {"triggers", offsetof(RiscvFeatures, triggers), 4, 0, MOST_TRIGGERS},
    {"idle", offsetof(RiscvFeatures, idle), 1, 0, 1000},
    {"abstract-csr", offsetof(RiscvFeatures, abstract_csr), 1, 0, 1},
    {"abstract-memory", offsetof(RiscvFeatures, abstract_memory), 0, 0, 1},
    {"sysbus", offsetof(RiscvFeatures, sysbus), 1, 0, 1},
    {"progbuf", offsetof(RiscvFeatures, progbuf), 8, 0, LONGEST_PROGRAM},
    {"impebreak", offsetof(RiscvFeatures, impebreak), 0, 0, 1},
    {"progbuf-spoils-dpc", offsetof(RiscvFeatures, progbuf_spoils_dpc), 0, 0, 1},
    {"late-triggers", offsetof(RiscvFeatures, late_triggers), 0, 0, 1},
    {"icache", offsetof(RiscvFeatures, icache), 0, 0, 1},
};

static bool parse_pair(const char *pair, RiscvFeatures *features, GError **error)
{
    g_auto(GStrv) words = g_strsplit(pair, "=", 2);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Feature *feature = table; feature < table + G_N_ELEMENTS(table); feature++) {
        g_string_append_printf(known, " %s", feature->name);
        if (g_strv_length(words) != 2 || !g_str_equal(words[0], feature->name))
            continue;
        uint64_t value;
        if (!parse_unsigned(words[1], feature->name, feature->least, feature->most, &value, error))
            return false;
        G_STRUCT_MEMBER(uint32_t, features, feature->offset) = value;
        return true;
    }
    return fail(error, ERROR_INVALID, "--riscv takes NAME=NUMBER, not '%s'; the names are:%s", pair,
                known->str);
}

bool riscv_features_parse(const char *text, RiscvFeatures *features, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        G_STRUCT_MEMBER(uint32_t, features, table[i].offset) = table[i].usual;
    g_auto(GStrv) pairs = g_strsplit(text ?: "", ",", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (!parse_pair(*pair, features, error))
            return false;
    }
    if (features->progbuf == 1 && !features->impebreak)
        return fail(error, ERROR_INVALID, "progbuf=1 needs impebreak=1");
    if (!features->abstract_csr && (!features->progbuf || features->progbuf_spoils_dpc))
        return fail(error, ERROR_INVALID, "abstract-csr=0 needs a program buffer that keeps dpc");
    return true;
}
