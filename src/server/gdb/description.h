/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The XML documents that tell GDB of a core's registers and memory. */
#pragma once

#include "target/target.h"

/* Free with g_free(). */
char *gdb_describe_target(const Target *target);

/* Bytes in a packet. */
static inline unsigned gdb_register_size(const Register *reg)
{
    return (reg->bits + 7) / 8;
}
