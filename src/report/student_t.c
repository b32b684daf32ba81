/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/student_t.h"

#include <glib.h>
#include <math.h>

#define BISECTIONS 50

/* The finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4, in the angle atan(t / √degrees).
 */
static double tail_at_angle(double angle, unsigned degrees)
{
    unsigned odd = degrees % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (unsigned power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum);
}

double student_limit(double tail, unsigned degrees)
{
    double low = 0, high = G_PI_2;
    for (unsigned i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (tail_at_angle(middle, degrees) > tail)
            low = middle;
        else
            high = middle;
    }
    return tan(low) * sqrt(degrees);
}
