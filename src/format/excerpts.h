/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sampled source lines of each function, with some lines around them. */
#pragma once

#include "report/report.h"

#include <jansson.h>

/*
 * From a report by line: [{"function", "file", "lines": [{"number", "text", "percent"}]}].
 * A line without samples has no "percent", and one whose file cannot be read an empty "text".
 */
json_t *excerpts_json(const Report *by_line, Symbols *symbols);
