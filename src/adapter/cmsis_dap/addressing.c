/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/cmsis_dap/addressing.h"

#include "adapter/transfer.h"

enum {
    SELECT_BANK = 0xF0,

    /* In a MEM-AP's first bank. */
    CSW = TRANSFER_AP | 0x0,
    TAR = TRANSFER_AP | 0x4,
    DRW = TRANSFER_AP | 0xC,

    CSW_SIZE = 0x07,
    CSW_INCREMENT = 0x10,
};

void addressing_begin_command(Addressing *addressing, const Channel *channel)
{
    AddressRegister *registers[] = {&addressing->select, &addressing->csw, &addressing->tar};
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
        registers[i]->in_doubt = !channel_follows_success(channel, registers[i]->changed_in);
}

bool addressing_is_data(uint32_t select, unsigned address)
{
    return (address & TRANSFER_AP) && ((select & SELECT_BANK) || address == DRW);
}

static Access write_of(unsigned address, uint32_t value)
{
    return (Access){.kind = ACCESS_WRITE, .address = address, .value = value};
}

unsigned addressing_list_repeats(const Addressing *addressing, uint32_t select, bool for_data,
                                 Access writes[MOST_REPEATED_WRITES])
{
    unsigned count = 0;
    AddressRegister selected = addressing->select;
    if (for_data && (addressing->csw.in_doubt || addressing->tar.in_doubt)) {
        uint32_t first_bank = select & ~SELECT_BANK;
        if (selected.in_doubt || selected.value != first_bank)
            writes[count++] = write_of(DP_SELECT, first_bank);
        selected = (AddressRegister){.value = first_bank};
        if (addressing->csw.in_doubt)
            writes[count++] = write_of(CSW, addressing->csw.value);
        if (addressing->tar.in_doubt)
            writes[count++] = write_of(TAR, addressing->tar.value);
    }
    if (selected.in_doubt || selected.value != select)
        writes[count++] = write_of(DP_SELECT, select);
    return count;
}

static AddressRegister *register_at(Addressing *addressing, unsigned address)
{
    if (address == DP_SELECT)
        return &addressing->select;
    if (addressing->select.value & SELECT_BANK)
        return NULL;
    return address == CSW ? &addressing->csw : address == TAR ? &addressing->tar : NULL;
}

void addressing_note(Addressing *addressing, const Channel *channel, const Access *transfer)
{
    AddressRegister *written =
        transfer->kind == ACCESS_WRITE ? register_at(addressing, transfer->address) : NULL;
    if (written) {
        *written = (AddressRegister){transfer->value, channel->last_packet, false};
    } else if (transfer->address == DRW && !(addressing->select.value & SELECT_BANK) &&
               (addressing->csw.value & CSW_INCREMENT)) {
        addressing->tar.value += 1u << (addressing->csw.value & CSW_SIZE);
        addressing->tar.changed_in = channel->last_packet;
    }
}

/* Losing a write of the same value does no harm, so later commands need not repeat it in turn. */
void addressing_note_repeat(Addressing *addressing, const Channel *channel, const Access *write)
{
    AddressRegister *written = register_at(addressing, write->address);
    if (written->value != write->value)
        addressing_note(addressing, channel, write);
    written->in_doubt = false;
}
