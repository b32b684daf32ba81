/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telnet's options, and the line editor with its history and completion. */
#include "stand_ins/stand_ins.h"

#include "server/telnet.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static Session *session;
    session = session ?: session_new();
    client_send(&telnet_protocol, session, bytes, size);
    return 0;
}
