/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line. */
#pragma once

#include "sim/board.h"
#include "sim/probe/front_end.h"

typedef struct {
    const BoardModel *model;
    BoardSettings board;
    ProbeSettings probe;
    uint32_t wire_hertz; /* 0 to follow the host */
} Options;

/* Takes `group`, which holds the front ends' options. The firmware's name stays in `argv`. */
bool options_parse(Options *options, GOptionGroup *group, int argc, char **argv, GError **error);
