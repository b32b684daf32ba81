/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SIGINT, SIGTERM, SIGHUP and SIGQUIT end the session in good order, so that a capture is saved and
 * the target restored. Only then does the signal end the process. SIGTSTP suspends it once no core
 * is halted for a sample.
 */
#pragma once

#include "command/session.h"

/* With NULL, signals are still held back, for the sake of the session's clean-up. */
void signals_direct_to(Session *session);

/* Ends the process by the signal that was caught, if there was one. */
void signals_reraise(void);
