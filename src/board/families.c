/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/families.h"

#define ATMEL JEP106(0, 0x1F)
#define GIGADEVICE JEP106(7, 0x51)
#define NORDIC JEP106(2, 0x44)
#define RASPBERRY_PI JEP106(9, 0x13)
#define ST JEP106(0, 0x20)

/* Where an STM32 has its DBGMCU. */
#define DBG_M3 0xE0042000
#define DBG_M33 0xE0044000
#define DBG_M0 0x40015800
#define DBG_H5 0x44024000
#define DBG_H7 0x5C001000

/* clang-format off */
#define DEV_ID(dbgmcu) {dbgmcu, 0xFFF}
#define SLEEP_STOP_STANDBY(dbgmcu) {(dbgmcu) + 4, 0x7}
#define STOP_STANDBY(dbgmcu) {(dbgmcu) + 4, 0x6}
#define WATCHDOGS(address) {address, 3 << 11}
#define DBG_CLOCK(offset, bit) {0x40021000 + (offset), 1u << (bit)} /* in the RCC */

#define LIKE_F1 {{DBG_M3 + 4, 0x307}}
#define LIKE_F4 {SLEEP_STOP_STANDBY(DBG_M3), WATCHDOGS(DBG_M3 + 8)}
#define LIKE_WB {SLEEP_STOP_STANDBY(DBG_M3), WATCHDOGS(DBG_M3 + 0x3C)}
#define LIKE_L5 {STOP_STANDBY(DBG_M33), WATCHDOGS(DBG_M33 + 8)}
#define LIKE_G0 {DBG_CLOCK(0x3C, 27), STOP_STANDBY(DBG_M0), WATCHDOGS(DBG_M0 + 8)}
#define CCM .code_ram = 0x10000000, .code_ram_size = 0x10000
#define ITCM(kib) .code_ram = 0, .code_ram_size = (kib) << 10

#define PART_NUMBER {0, 0xFFFF}
#define SAM_FAMILY {0x41002018, 0xFF800000} /* DSU.DID: the processor and the family */
#define RP_WATCHDOG_PAUSES(address) {address, 7 << 24}

/*
 * A designer's rows are tried in this order. Those whose ID is in the core's private space come
 * first, since on another family an address on the system bus may be that of a peripheral.
 */
const ChipFamily chip_families[] = {
    {"STM32F1", ST, DEV_ID(DBG_M3), {0x410, 0x412, 0x414, 0x418, 0x420, 0x428, 0x430},
     .settings = LIKE_F1},
    {"STM32F2", ST, DEV_ID(DBG_M3), {0x411}, .settings = LIKE_F4},
    {"STM32F3", ST, DEV_ID(DBG_M3), {0x422, 0x432, 0x438, 0x439, 0x446}, .settings = LIKE_F4, CCM},
    {"STM32F4", ST, DEV_ID(DBG_M3),
     {0x413, 0x419, 0x421, 0x423, 0x431, 0x433, 0x434, 0x441, 0x458, 0x463},
     .settings = LIKE_F4, CCM},
    {"STM32F7", ST, DEV_ID(DBG_M3), {0x449, 0x451, 0x452}, .settings = LIKE_F4, ITCM(16)},
    {"STM32G4", ST, DEV_ID(DBG_M3), {0x468, 0x469, 0x479}, .settings = LIKE_F4, CCM},
    {"STM32L1", ST, DEV_ID(DBG_M3), {0x416, 0x427, 0x429, 0x436, 0x437}, .settings = LIKE_F4},
    {"STM32L4", ST, DEV_ID(DBG_M3), {0x415, 0x435, 0x461, 0x462, 0x464, 0x470, 0x471},
     .settings = LIKE_F4, CCM},
    {"STM32WB", ST, DEV_ID(DBG_M3), {0x494, 0x495, 0x496}, .settings = LIKE_WB, CCM},
    {"STM32WL", ST, DEV_ID(DBG_M3), {0x497}, .settings = LIKE_WB},
    {"STM32L5", ST, DEV_ID(DBG_M33), {0x472}, .settings = LIKE_L5},
    {"STM32U3", ST, DEV_ID(DBG_M33), {0x42A, 0x454}, .settings = LIKE_L5},
    {"STM32U5", ST, DEV_ID(DBG_M33), {0x455, 0x476, 0x481, 0x482}, .settings = LIKE_L5},
    {"STM32WBA", ST, DEV_ID(DBG_M33), {0x492, 0x4B0}, .settings = LIKE_L5},
    {"STM32WBA2", ST, DEV_ID(DBG_M33), {0x4B2},
     .settings = {SLEEP_STOP_STANDBY(DBG_M33), {DBG_M33 + 8, 1 << 12}}},
    {"STM32H7", ST, DEV_ID(DBG_H7), {0x450, 0x480, 0x483},
     .settings = {{DBG_H7 + 4, 0x60003F}, {DBG_H7 + 0x34, 1 << 6}, {DBG_H7 + 0x54, 3 << 18}},
     ITCM(64)},
    {"STM32H7R/S", ST, DEV_ID(DBG_H7), {0x485}, .settings = {SLEEP_STOP_STANDBY(DBG_H7)}, ITCM(64)},
    {"STM32H5", ST, DEV_ID(DBG_H5), {0x474, 0x478, 0x484},
     .settings = {STOP_STANDBY(DBG_H5), WATCHDOGS(DBG_H5 + 8)}},
    {"STM32C0", ST, DEV_ID(DBG_M0), {0x443, 0x44C, 0x44D, 0x453, 0x493}, .settings = LIKE_G0},
    {"STM32F0", ST, DEV_ID(DBG_M0), {0x440, 0x442, 0x444, 0x445, 0x448},
     .settings = {DBG_CLOCK(0x18, 22), STOP_STANDBY(DBG_M0), WATCHDOGS(DBG_M0 + 8)}},
    {"STM32G0", ST, DEV_ID(DBG_M0), {0x456, 0x460, 0x466, 0x467}, .settings = LIKE_G0},
    {"STM32L0", ST, DEV_ID(DBG_M0), {0x417, 0x425, 0x447, 0x457},
     .settings = {DBG_CLOCK(0x34, 22), SLEEP_STOP_STANDBY(DBG_M0), WATCHDOGS(DBG_M0 + 8)}},
    {"STM32U0", ST, DEV_ID(DBG_M0), {0x459, 0x489},
     .settings = {STOP_STANDBY(DBG_M0), WATCHDOGS(DBG_M0 + 8)}},
    {"GD32F1/F3", GIGADEVICE, DEV_ID(DBG_M3), {0x410, 0x414, 0x418, 0x430}, .settings = LIKE_F1},

    /* Debug stays alive in sleep, and only the firmware can configure the watchdog. */
    {"nRF53", NORDIC, PART_NUMBER, .ids = {0x0070}},
    {"nRF54L", NORDIC, PART_NUMBER, .ids = {0x01C0}},
    {"nRF91", NORDIC, PART_NUMBER, .ids = {0x0090}},
    {"nRF52", NORDIC, {0x10000100, 0xFFFFF000}, {0x52000}, /* FICR.INFO.PART */
     .code_ram = 0x00800000, .code_ram_size = 0x40000},
    {"nRF51", NORDIC, {0x10000010, 0xFFFFFFFF}, .ids = {1024}}, /* FICR.CODEPAGESIZE */

    {"RP2040", RASPBERRY_PI, PART_NUMBER, {0x1002}, {RP_WATCHDOG_PAUSES(0x40058000)},
     .multidrop_ports = 2, .smp = true},
    {"RP2350", RASPBERRY_PI, PART_NUMBER, {0x0040}, {RP_WATCHDOG_PAUSES(0x400D8000)}, .smp = true},

    {"SAMD", ATMEL, SAM_FAMILY, {0x10000000}, .extends_reset = true},
    {"SAML", ATMEL, SAM_FAMILY, {0x10800000}, .extends_reset = true},
    {"SAMC", ATMEL, SAM_FAMILY, {0x11000000}, .extends_reset = true},
    {"SAMD5x/E5x", ATMEL, SAM_FAMILY, {0x60000000, 0x61800000}, .extends_reset = true},
    {0},
};
/* clang-format on */

uint32_t family_target_select(const ChipFamily *family, unsigned instance)
{
    return instance << 28 | family->ids[0] << 12 | family->designer << 1 | 1;
}
