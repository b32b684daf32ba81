/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pins driven through a socket, one character for each change. */
#pragma once

#include "adapter/adapter.h"

extern const AdapterDriver remote_bitbang_driver;
