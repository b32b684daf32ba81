/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/interp.h"

#define STOP_CHECK_KEY "stop check"

/* A stack trace is a flat list of frames, innermost first. Jim 0.83 added the command's words. */
enum {
    FRAME_FILE = 1,
    FRAME_LINE = 2,
    FRAME_SIZE = JIM_VERSION >= 83 ? 4 : 3,
};

/*
 * These are procedures because leaving one ends a `return`, and adds its caller to a stack trace.
 * From Jim 0.83 on, `info script` has to be told the file.
 */
static const char procedures[] = "proc ocdprof::run {level script} {uplevel $level $script}\n"
                                 "proc ocdprof::run_file {level path text} {\n"
#if JIM_VERSION >= 83
                                 "    lappend jim::defer [list info script [info script]]\n"
                                 "    info script $path\n"
#endif
                                 "    uplevel $level [info source $text $path 1]\n"
                                 "}";

/* Commands that can keep a script running without a call of any of ours. */
static const struct {
    const char *name, *original;
    bool ends_with_body;
} loops[] = {
    {"for", "ocdprof::for", true},     {"foreach", "ocdprof::foreach", true},
    {"lmap", "ocdprof::lmap", true},   {"loop", "ocdprof::loop", true},
    {"while", "ocdprof::while", true}, {"tailcall", "ocdprof::tailcall", false},
};

static Jim_Obj *word(Jim_Interp *interp, const char *text)
{
    return Jim_NewStringObj(interp, text, -1);
}

static bool stops(Jim_Interp *interp)
{
    InterpStopCheck *must_stop = Jim_GetAssocData(interp, STOP_CHECK_KEY);
    if (!must_stop(interp))
        return false;
    Jim_SetResultString(interp, "interrupted", -1);
    return true;
}

static int run_loop_body(Jim_Interp *interp, int count, Jim_Obj *const *words)
{
    return stops(interp) ? JIM_SIGNAL : Jim_EvalObj(interp, words[count - 1]);
}

/* Jim's own check for signals would not do: it skips a body that is empty or a single `incr`. */
static int run_loop(Jim_Interp *interp, int count, Jim_Obj *const *words)
{
    if (stops(interp))
        return JIM_SIGNAL;
    size_t row = GPOINTER_TO_SIZE(Jim_CmdPrivData(interp));
    g_autofree Jim_Obj **call = g_memdup2(words, count * sizeof(Jim_Obj *));
    call[0] = word(interp, loops[row].original);
    if (loops[row].ends_with_body && count > 1) {
        Jim_Obj *body[] = {word(interp, "ocdprof::loop_body"), words[count - 1]};
        call[count - 1] = Jim_NewListObj(interp, body, G_N_ELEMENTS(body));
    }
    return Jim_EvalObjVector(interp, count, call);
}

Jim_Interp *interp_new(InterpStopCheck *must_stop)
{
    Jim_Interp *interp = Jim_CreateInterp();
    Jim_RegisterCoreCommands(interp);
    Jim_InitStaticExtensions(interp);
    /* For `info nameofexecutable`. */
    Jim_SetVariableStrWithStr(interp, "jim::exe", BINDIR "/" PACKAGE_NAME);
    Jim_Eval(interp, procedures);

    Jim_SetAssocData(interp, STOP_CHECK_KEY, NULL, must_stop);
    Jim_CreateCommand(interp, "ocdprof::loop_body", run_loop_body, NULL, NULL);
    for (size_t row = 0; row < G_N_ELEMENTS(loops); row++) {
        Jim_Obj *names[] = {word(interp, loops[row].name), word(interp, loops[row].original)};
        Jim_EvalPrefix(interp, "rename", G_N_ELEMENTS(names), names);
        Jim_CreateCommand(interp, loops[row].name, run_loop, GSIZE_TO_POINTER(row), NULL);
    }
    return interp;
}

int interp_run_global(Jim_Interp *interp, Jim_Obj *script)
{
    Jim_Obj *arguments[] = {word(interp, "#0"), script};
    return Jim_EvalPrefix(interp, "ocdprof::run", G_N_ELEMENTS(arguments), arguments);
}

#if JIM_VERSION >= 83
/* Only outside every procedure does Jim tell the line of an unclosed bracket. So ask a new one. */
static int fail_incomplete(Jim_Interp *interp, const char *path, const char *text)
{
    Jim_Interp *parser = Jim_CreateInterp();
    Jim_RegisterCoreCommands(parser);
    Jim_EvalSource(parser, path, 1, text);
    Jim_Obj *arguments[2] = {word(interp, Jim_String(Jim_GetResult(parser)))};
    Jim_Eval(parser, "info stacktrace");
    arguments[1] = word(interp, Jim_String(Jim_GetResult(parser)));
    Jim_FreeInterp(parser);

    Jim_EvalPrefix(interp, "stacktrace", 0, arguments); /* the callers */
    Jim_AppendStrings(interp, arguments[1], " ", Jim_String(Jim_GetResult(interp)), NULL);
    return Jim_EvalPrefix(interp, "error", G_N_ELEMENTS(arguments), arguments);
}
#endif

int interp_run_file(Jim_Interp *interp, const char *path, const char *text, bool global)
{
    Jim_Obj *script = word(interp, text);
#if JIM_VERSION >= 83
    if (!Jim_ScriptIsComplete(interp, script, NULL)) {
        Jim_FreeNewObj(interp, script);
        return fail_incomplete(interp, path, text);
    }
#endif
    Jim_Obj *arguments[] = {word(interp, global ? "#0" : "1"), word(interp, path), script};
    return Jim_EvalPrefix(interp, "ocdprof::run_file", G_N_ELEMENTS(arguments), arguments);
}

GPtrArray *interp_error_places(Jim_Interp *interp, unsigned limit)
{
    /* Running any script also tells Jim that the next error needs a trace of its own. */
    Jim_Eval(interp, "info stacktrace");
    Jim_Obj *trace = Jim_GetResult(interp);
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    int length = Jim_ListLength(interp, trace);
    for (int i = 0; i + FRAME_SIZE <= length && places->len < limit; i += FRAME_SIZE) {
        const char *file = Jim_String(Jim_ListGetIndex(interp, trace, i + FRAME_FILE));
        const char *line = Jim_String(Jim_ListGetIndex(interp, trace, i + FRAME_LINE));
        g_autofree char *place = g_strdup_printf("%s:%s", file, line);
        if (*file && !g_ptr_array_find_with_equal_func(places, place, g_str_equal, NULL))
            g_ptr_array_add(places, g_steal_pointer(&place));
    }
    Jim_SetEmptyResult(interp);
    return places;
}
