/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats that are written but never read. `options->symbols` may be empty, but not NULL. */
#pragma once

#include "format/format.h"

GBytes *callgrind_encode(const Profile *profile, const SaveOptions *options, GError **error);
GBytes *folded_encode(const Profile *profile, const SaveOptions *options, GError **error);
GBytes *html_encode(const Profile *profile, const SaveOptions *options, GError **error);

/* What `ocdprof report` prints, with every row. */
GBytes *json_encode(const Profile *profile, const SaveOptions *options, GError **error);
GBytes *text_encode(const Profile *profile, const SaveOptions *options, GError **error);
