/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Student's t distribution, for `degrees` of freedom from 1 up. */
#pragma once

/* The distance from 0 that values exceed, on either side, with the probability `tail`. */
double student_limit(double tail, unsigned degrees);
