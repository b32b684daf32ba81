/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Jim interpreter, through its public interface alone: its structures differ by version. */
#pragma once

#include <glib.h>
#include <jim.h>
#include <stdbool.h>

/* Returns whether the script that is running has to end. */
typedef bool InterpStopCheck(Jim_Interp *interp);

/* Each turn of a Tcl loop asks `must_stop`, and ends the script with JIM_SIGNAL if told to. */
Jim_Interp *interp_new(InterpStopCheck *must_stop);

/* These two give Jim's completion code. A `return` ends only the script itself. */
int interp_run_global(Jim_Interp *interp, Jim_Obj *script);
int interp_run_file(Jim_Interp *interp, const char *path, const char *text, bool global);

/* After JIM_ERR: `FILE:LINE` of the error and of its callers, `limit` at most. Resets the result.
 */
GPtrArray *interp_error_places(Jim_Interp *interp, unsigned limit);
