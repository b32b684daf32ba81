/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/mem_ap.h"

#include "sim/bits.h"

enum {
    CSW = 0x00,
    TAR = 0x04,
    DRW = 0x0C,
    BD0 = 0x10,
    BD3 = 0x1C,
    BASE = 0xF8,
    IDR = 0xFC,
};

enum {
    CSW_SIZE = 7,
    CSW_SIZE_WORD = 2,
    CSW_INCREMENT = 1 << 4, /* the optional packed mode, bit 5, is absent */
    CSW_DEVICE_ENABLED = 1 << 6,
    CSW_SPIDEN = 1 << 23,
    CSW_HNONSEC = 1 << 30,
    CSW_PROTECTION = 0x7F << 24,
    CSW_AT_RESET = 0x23 << 24,
};

/* IDR.TYPE. */
enum {
    TYPE_APB3 = 2,
    TYPE_AHB5 = 5,
    TYPE_APB4 = 6,
    TYPE_AHB5_HPROT = 8,
};

enum {
    BASE_PRESENT = 3
};

struct MemAp {
    Board *board;
    MemApModel model;
    Bus *bus;
    uint32_t csw, tar;
};

static bool has_only_words(const MemAp *ap)
{
    unsigned type = field(ap->model.idr, 3, 0);
    return type == TYPE_APB3 || type == TYPE_APB4;
}

static bool is_ahb5(const MemAp *ap)
{
    unsigned type = field(ap->model.idr, 3, 0);
    return type == TYPE_AHB5 || type == TYPE_AHB5_HPROT;
}

static void write_csw(MemAp *ap, uint32_t value)
{
    uint32_t size = has_only_words(ap) ? CSW_SIZE_WORD : MIN(value & CSW_SIZE, CSW_SIZE_WORD);
    ap->csw = (value & (CSW_PROTECTION | CSW_INCREMENT)) | size;
}

static void power_on(void *part)
{
    MemAp *ap = part;
    write_csw(ap, CSW_AT_RESET);
    ap->tar = POISON & ~3U;
}

MemAp *mem_ap_new(Board *board, const MemApModel *model, Bus *bus)
{
    MemAp *ap = g_new(MemAp, 1);
    *ap = (MemAp){.board = board, .model = *model, .bus = bus};
    return board_adopt(board, ap, power_on, g_free);
}

static bool is_enabled(const MemAp *ap)
{
    return !ap->board->faults.locked && !(ap->model.core && ap->model.core->switched_off);
}

static bool refuses_as_secure(const MemAp *ap)
{
    return is_ahb5(ap) && ap->board->faults.secure_debug_forbidden && !(ap->csw & CSW_HNONSEC);
}

static bool reads_as_zero(const MemAp *ap, uint32_t address)
{
    const Core *core = ap->board->cores->pdata[0];
    return ap->board->faults.memory_sleeps && core->kind->sleeps && core->kind->sleeps(core) &&
           bus_bytes(ap->bus, address, 1);
}

static ApResult access_memory(MemAp *ap, uint32_t address, unsigned size, bool write,
                              uint32_t *data)
{
    Board *board = ap->board;
    if (address % size != 0)
        breach(board->breaches, "a %u-byte access to 0x%08x is not aligned", size, address);

    Access access = {address & ~(size - 1), size, write, .by_debugger = true};
    unsigned shift = 8 * (access.address % 4);
    if (write)
        access.value = (*data & access_lanes(&access)) >> shift;

    board->peripheral_reads += !write && address >= 0x40000000 && address < 0x60000000;
    board_catch_up(board);
    if (!is_enabled(ap) || refuses_as_secure(ap) || fault_strikes(&board->faults.bus_errors) ||
        !bus_access(ap->bus, &access))
        return AP_ERROR;
    if (reads_as_zero(ap, address))
        access.value = 0;
    if (!write)
        *data = merge(POISON, access.value << shift, access_lanes(&access));
    return AP_MEMORY;
}

static ApResult access_drw(MemAp *ap, bool write, uint32_t *data)
{
    unsigned size = 1U << (ap->csw & CSW_SIZE);
    ApResult result = access_memory(ap, ap->tar, size, write, data);
    if (result != AP_ERROR && ap->csw & CSW_INCREMENT)
        ap->tar = merge(ap->tar, ap->tar + size, ap->model.increment_span - 1);
    return result;
}

static ApResult access_banked(MemAp *ap, unsigned offset, bool write, uint32_t *data)
{
    if ((ap->csw & CSW_SIZE) != CSW_SIZE_WORD)
        breach(ap->board->breaches, "a banked data register was used with a size other than 32");
    return access_memory(ap, merge(ap->tar, offset, 0xF), 4, write, data);
}

static uint32_t read_register(const MemAp *ap, unsigned offset)
{
    switch (offset) {
    case CSW:
        return ap->csw | (is_enabled(ap) ? CSW_DEVICE_ENABLED : 0) |
               (is_ahb5(ap) && !ap->board->faults.secure_debug_forbidden ? CSW_SPIDEN : 0);
    case TAR:
        return ap->tar;
    case BASE:
        return ap->model.rom_table | BASE_PRESENT;
    case IDR:
        return ap->model.idr;
    default:
        return 0;
    }
}

ApResult mem_ap_access(MemAp *ap, unsigned offset, bool write, uint32_t *data)
{
    if (offset == DRW)
        return access_drw(ap, write, data);
    if (offset >= BD0 && offset <= BD3)
        return access_banked(ap, offset, write, data);

    if (!write)
        *data = read_register(ap, offset);
    else if (offset == TAR)
        ap->tar = *data;
    else if (offset == CSW)
        write_csw(ap, *data);
    return AP_REGISTER;
}
