/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Named stacks merged into a tree: what flame graphs draw. */
#pragma once

#include "format/frames.h"

typedef struct CallNode {
    const struct CallNode *parent; /* NULL for a root */
    const Routine *routine;
    unsigned index;   /* in the array */
    Nanoseconds time; /* its own, without children */
} CallNode;

/* The CallNodes of the namer's profile, each after its parent. They borrow from the namer. */
GPtrArray *call_tree_new(Namer *namer);
