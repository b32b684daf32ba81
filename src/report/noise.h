/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a figure may differ between two captures by chance alone. */
#pragma once

#include "report/report.h"

enum {
    OLD,
    NEW,
    SIDES
};

/* How one capture's shares become figures, and how well it knows them. */
typedef struct {
    double scale;       /* a figure is a share in percent, times this */
    double scale_error; /* its standard error, as a fraction of it */
    unsigned scale_degrees;
    double samples, rate;
    unsigned degrees; /* of freedom, of the shares */
} Precision;

/* `unit` is NULL where figures are plain shares. With one, they are seconds for each unit. */
Precision precision_of(const Summary *summary, const WorkUnit *unit);

#define MOST_DEGREES (SIDES * WORK_BATCHES)

/* A test with a chosen chance of a false alarm. */
typedef struct {
    const Precision *precisions;     /* of both sides */
    double limits[MOST_DEGREES + 1]; /* in standard errors, by degrees of freedom */
} NoiseTest;

NoiseTest noise_test(const Precision precisions[SIDES], double false_alarm);

typedef struct {
    double old, new;
    double noise; /* the largest difference that chance explains */
} Change;

Change change_between(const NoiseTest *test, const Share *old, const Share *new);

/* Half the width of the interval for new / old. */
double ratio_noise(const NoiseTest *test, const Share *old, const Share *new);

static inline double change_size(const Change *change)
{
    return change->new - change->old;
}

bool change_significant(const Change *change);
