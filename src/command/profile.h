/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `profile` command: a session's samples, and the capture that adds to them. */
#pragma once

#include "command/profile_options.h"
#include "command/session.h"

/* Registers the commands. The session owns the result, and stops its capture when it ends. */
Profiling *profiling_new(Session *session);

/* What `profile configure` has set. */
ProfileSettings *profiling_settings(Profiling *profiling);

/* Holds the samples. The next profiling_record() replaces it. */
Profiler *profiling_profiler(const Profiling *profiling);

/*
 * A fresh capture, with a progress line, until its duration is over or the
 * client interrupts it. A failure to start keeps the earlier samples. Success means that it
 * started: *cut_short is set if an error then ended it, and its samples are kept all the same.
 */
bool profiling_record(Profiling *profiling, const ProfileSettings *settings, GError **cut_short,
                      GError **error);

/* Reads the ELF files for a capture, whose target must be able to run them. */
Symbols *profiling_open_symbols(const Profiling *profiling, const ProfileSettings *settings,
                                GError **error);

/* A copy of the samples, unless none has an address. Warns if `symbols` do not fit them. */
Profile *profiling_result(const Profiling *profiling, Symbols *symbols, GError **error);
