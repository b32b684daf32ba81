/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Raw SWO captures: the bytes as they came from the pin, without the TPIU's formatter. */
#pragma once

#include "profile/profile.h"

/* Whether the content starts with what are mostly sample packets. */
bool swo_recognise(GBytes *content);

/* A capture has no time in it: each sample stands for 1 / `rate` seconds. */
bool swo_decode(GBytes *content, const char *path, double rate, Profile *profile, GError **error);
