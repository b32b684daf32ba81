/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ground truth of for whom a core worked: its cycles by task and by exception. */
#pragma once

#include "sim/bus.h"

#include <jansson.h>

typedef struct {
    const uint64_t *clock; /* the core's count of cycles that were not stopped */
    uint64_t booked;       /* its reading when cycles were last booked */
    GHashTable *rows;

    /* Where the firmware keeps its current task, once it has been told. */
    Bus *bus;
    uint64_t pointer_address, name_offset;

    char *task;
    unsigned exception;
} Timesheet;

Timesheet *timesheet_new(void);
void timesheet_free(Timesheet *sheet);

/* From now on, the string `name_offset` bytes past the pointer at that address names the task. */
void timesheet_follow_tasks(Timesheet *sheet, Bus *bus, uint64_t pointer_address,
                            uint64_t name_offset);

/* To be told of every write by the core. */
void timesheet_note_write(Timesheet *sheet, uint64_t address, uint64_t value);

/* 0 for thread mode. */
void timesheet_note_exception(Timesheet *sheet, unsigned exception);

void timesheet_clear(Timesheet *sheet);
json_t *timesheet_to_json(Timesheet *sheet);
