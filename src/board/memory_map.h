/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where flash may be. It is never written, not even as a trial: a stray write sets error flags that
 * make the firmware's own flash driver fail, and on some chips it programs a page.
 */
#pragma once

#include "board/board.h"

bool board_may_be_flash(const BoardTarget *target, uint64_t address, uint64_t size);
