/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The prompt on the telnet port. */
#pragma once

#include "server/connection.h"

/* Its context is the Session. */
extern const Protocol telnet_protocol;
