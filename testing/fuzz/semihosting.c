/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Firmware's requests. Its memory starts with four: an operation and a parameter, a byte each. */
#include "stand_ins/stand_ins.h"

#include "target/semihosting/operations.h"

#define REQUESTS 4

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Target *target = memory_core_new(bytes, size);
    Semihosting *semihosting = semihosting_new(target, NULL, NULL);
    for (size_t i = 0; i < REQUESTS && 2 * i + 1 < size; i++) {
        int64_t result;
        semihosting_perform(semihosting, bytes[2 * i], bytes[2 * i + 1], &result);
    }
    semihosting_free(semihosting);
    target_free(target);
    return 0;
}
