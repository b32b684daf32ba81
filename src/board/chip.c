/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/chip.h"

#include "port/dp_registers.h"
#include "target/cortex_m/debug_registers.h"

/*
 * Start-up code may clear the settings, as Zephyr's does. So they are checked at every poll while
 * the firmware boots, and after that seldom enough not to disturb a capture.
 */
#define BOOT_TIME SECOND
#define CHECK_INTERVAL SECOND
/* A poll gives up soon, since it blocks the main loop and the next one tries again. */
#define POLL_WAKE_TIMEOUT (20 * MILLISECOND)
#define ID_TRIES 3

#define DP_TARGETID_REGISTER 0x24
#define FIRST_DP_WITH_TARGETID 2
#define CORTEX_M_ROM_TABLE 0xE00FF000u
#define ROM_PIDR4 0xFD0
#define ROM_PIDR0 0xFE0
#define SAM_DSU_STATUSA 0x41002001
#define STATUSA_CRSTEXT 2

typedef struct {
    unsigned designer, part;
} Identity;

static bool read_when_awake(MemAp *ap, uint32_t address, uint32_t *value, Nanoseconds deadline)
{
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (mem_ap_read_word(ap, address, value, &failure))
            return true;
        if (!worth_retrying(failure, deadline))
            return false;
    }
}

static Identity read_target_id(Dap *dap)
{
    uint32_t id;
    if (dap_adapter(dap)->transport != TRANSPORT_SWD ||
        DPIDR_VERSION(dap->id) < FIRST_DP_WITH_TARGETID ||
        !dap_read_dp(dap, DP_TARGETID_REGISTER, &id, NULL))
        return (Identity){0};
    return (Identity){id >> 1 & 0x7FF, id >> 12 & 0xFFFF};
}

static Identity read_rom_table_id(Dap *dap, uint64_t ap, Nanoseconds deadline)
{
    static const unsigned offsets[] = {ROM_PIDR0, ROM_PIDR0 + 4, ROM_PIDR0 + 8, ROM_PIDR4};
    uint32_t table, id = 0;
    if (!dap_read_ap(dap, ap, AP_BASE, &table, NULL)) /* some probes hide the register */
        table = CORTEX_M_ROM_TABLE;
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        uint32_t word;
        if (!read_when_awake(mem_ap_get(dap, ap), (table & ~0xFFFu) + offsets[i], &word, deadline))
            return (Identity){0};
        id |= (word & 0xFF) << 8 * i;
    }
    return (Identity){JEP106(id >> 24 & 0xF, id >> 12 & 0x7F), id & 0xFFF};
}

static bool has_id(const ChipFamily *family, uint32_t id)
{
    for (size_t i = 0; i < MAX_FAMILY_IDS && family->ids[i]; i++) {
        if (family->ids[i] == (id & family->id.mask))
            return true;
    }
    return false;
}

/* An absent register fails like one of a sleeping chip, so it is read just after one that exists.
 */
static bool read_id_register(MemAp *ap, uint32_t address, uint32_t *id, Nanoseconds deadline)
{
    for (unsigned i = 0; i < ID_TRIES && read_when_awake(ap, CPUID, id, deadline); i++) {
        if (mem_ap_read_word(ap, address, id, NULL))
            return true;
    }
    return false;
}

/* Only the designer's own ID registers are read: a stray read locks some chips up. */
static const ChipFamily *find_family(MemAp *ap, Identity identity, Nanoseconds deadline)
{
    uint32_t address = 0, id = 0;
    for (const ChipFamily *family = chip_families; family->name; family++) {
        if (family->designer != identity.designer)
            continue;
        if (family->id.address && family->id.address != address) {
            address = family->id.address;
            if (!read_id_register(ap, address, &id, deadline))
                id = 0;
        }
        if (has_id(family, family->id.address ? id : identity.part))
            return family;
    }
    return NULL;
}

static void recognise(Chip *chip, Dap *dap, uint64_t ap, Nanoseconds deadline)
{
    chip->ap = mem_ap_get(dap, ap);
    chip->family = find_family(chip->ap, read_target_id(dap), deadline)
                       ?: find_family(chip->ap, read_rom_table_id(dap, ap, deadline), deadline);
}

void chip_recognise(Chip *chip, Dap *dap, uint64_t ap)
{
    recognise(chip, dap, ap, clock_now() + WAKE_TIMEOUT);
    for (unsigned i = 0; chip->family && i < MAX_DEBUG_SETTINGS; i++)
        chip->wanted[i] = chip->family->settings[i].mask;
}

void chip_adopt_settings(Chip *chip, Dap *dap, uint64_t ap)
{
    chip->from_config = true;
    recognise(chip, dap, ap, 0);
    for (unsigned i = 0; chip->family && i < MAX_DEBUG_SETTINGS; i++) {
        RegisterBits bits = chip->family->settings[i];
        uint32_t value;
        if (bits.mask && mem_ap_read_word(chip->ap, bits.address, &value, NULL))
            chip->wanted[i] = value & bits.mask;
    }
}

/* Sets the bits of one setting, or clears those that were added. */
static bool change_once(Chip *chip, unsigned index, bool set, GError **error)
{
    uint32_t address = chip->family->settings[index].address, value;
    LINK_LOCKED(mem_ap_adapter(chip->ap)->lock);
    if (!mem_ap_read_word(chip->ap, address, &value, error))
        return false;
    uint32_t wanted = set ? value | chip->wanted[index] : value & ~chip->added[index];
    chip->added[index] |= wanted & ~value; /* first: a write may fail and still take effect */
    return wanted == value || mem_ap_write_word(chip->ap, address, wanted, error);
}

static bool change(Chip *chip, unsigned index, bool set, Nanoseconds deadline, GError **error)
{
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (change_once(chip, index, set, &failure))
            return true;
        if (!worth_retrying(failure, deadline)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

bool chip_apply_settings(Chip *chip, Nanoseconds deadline, GError **error)
{
    if (!chip->family || chip->leave_alone)
        return true;
    for (unsigned i = 0; i < MAX_DEBUG_SETTINGS; i++) {
        if (chip->wanted[i] && !change(chip, i, true, deadline, error))
            return false;
    }
    chip->next_check = clock_now() + CHECK_INTERVAL;
    return true;
}

void chip_keep_settings(Chip *chip, bool was_reset, bool in_capture)
{
    Nanoseconds now = clock_now();
    if (was_reset)
        chip->last_reset = now;
    if (chip->from_config && !(in_capture && chip->last_reset))
        return;
    if ((now >= chip->next_check || now - chip->last_reset < BOOT_TIME) &&
        !chip_apply_settings(chip, now + POLL_WAKE_TIMEOUT, NULL))
        chip->next_check = now;
}

void chip_restore_settings(Chip *chip)
{
    Nanoseconds deadline = clock_now() + WAKE_TIMEOUT;
    for (unsigned i = MAX_DEBUG_SETTINGS; i-- > 0;) {
        g_autoptr(GError) failure = NULL;
        if (chip->added[i] && !change(chip, i, false, deadline, &failure))
            g_warning("the %s keeps the bits 0x%x at 0x%08x until it loses power: %s",
                      chip->family->name, chip->added[i], chip->family->settings[i].address,
                      failure->message);
    }
}

bool sam_end_reset_extension(MemAp *ap, GError **error)
{
    return mem_ap_write(ap, SAM_DSU_STATUSA, 1, &(uint8_t){STATUSA_CRSTEXT}, 1, error);
}
