/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps apart the samples from before and after a debugger has written over their code. An ELF file
 * describes only one version of that code, and must not name the samples of another.
 */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"
#include "target/target.h"

typedef struct CodeHistory CodeHistory;

CodeHistory *code_history_new(void);
void code_history_free(CodeHistory *history);

/* Forgets the past versions, but not what has been written. */
void code_history_forget_samples(CodeHistory *history);

/* Whether those bytes lie in or next to the code of any sample. */
bool profile_has_code_near(const Profile *profile, uint64_t address, size_t size);

/* Takes the samples of the present version, which a write is about to end. */
void code_history_end_version(CodeHistory *history, Profile *samples);

/* Precedes every write. It reads the target only next to where a core was sampled. */
void code_history_note_write(CodeHistory *history, Target *target, uint64_t address,
                             const uint8_t *bytes, size_t size);

/*
 * The sum of the past versions and the `present` one. Samples in code that the ELF files hold
 * otherwise lose their addresses. Where no file has the code, the last version counts.
 */
Profile *code_history_sum(const CodeHistory *history, const Profile *present,
                          const Symbols *symbols);
