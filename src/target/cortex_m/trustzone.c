/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the Security Extension of ARMv8-M changes for a debugger. */
#include "target/cortex_m/trustzone.h"

#include "target/cortex_m/core.h"

#define FIRST_IRQ 16

enum {
    EXCEPTION_NMI = 2,
    EXCEPTION_BUS_FAULT = 5,
    EXCEPTION_SECURE_FAULT = 7,
};

/* DAUTHSTATUS.SID */
typedef enum {
    SECURE_STATE_ABSENT = 0,
    SECURE_DEBUG_DENIED = 2,
    SECURE_DEBUG_ALLOWED = 3,
} SecureDebug;

/* Firmware can change this at any time, so it is not kept. */
static bool read_secure_debug(CortexM *core, SecureDebug *secure_debug, GError **error)
{
    uint32_t status = 0;
    if (core->armv8 && !mem_ap_read_word(core->ap, DAUTHSTATUS, &status, error))
        return false;
    *secure_debug = status >> 4 & 3;
    return true;
}

bool cortex_m_check_halting(CortexM *core, GError **error)
{
    SecureDebug secure_debug;
    return read_secure_debug(core, &secure_debug, error) &&
           (secure_debug != SECURE_DEBUG_DENIED ||
            fail(error, ERROR_UNSUPPORTED,
                 "the chip forbids Secure debug, so a halt waits for Secure code to return, and "
                 "that time would count for its callers; take -method pcsr, without -stacks"));
}

/* Reads the word that has an interrupt's bit, in one of the NVIC's arrays. */
static size_t read_irq_word(Batch *batch, uint32_t array, unsigned exception)
{
    return batch_read(batch, array + (MAX(exception, FIRST_IRQ) - FIRST_IRQ) / 32 * 4);
}

static bool has_irq_bit(uint32_t word, unsigned exception)
{
    return exception >= FIRST_IRQ && word >> (exception - FIRST_IRQ) % 32 & 1;
}

static void add_table(VectorTables *tables, uint64_t address)
{
    tables->addresses[tables->count++] = address;
}

/* Without Secure debug, a Secure interrupt's enable bit reads as 0. */
static bool find_only_table(CortexM *core, unsigned exception, bool has_hidden_table,
                            VectorTables *tables, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    size_t table = batch_read(batch, VTOR);
    size_t enabled = read_irq_word(batch, NVIC_ISER, has_hidden_table ? exception : 0);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    if (!has_hidden_table || exception < FIRST_IRQ ||
        has_irq_bit(batch_word(batch, enabled), exception))
        add_table(tables, batch_word(batch, table));
    tables->incomplete = has_hidden_table && exception < FIRST_IRQ;
    return true;
}

typedef struct {
    CortexM *core;
    uint32_t dscsr;
} BankSelection;

static bool restore_selection(void *context, GError **error)
{
    const BankSelection *found = context;
    return mem_ap_write_word(found->core->ap, DSCSR, DSCSR_CDSKEY | (found->dscsr & DSCSR_BANK),
                             error);
}

/* Unless DSCSR selects a bank, the debugger gets that of the state that the core happens to be in.
 */
static bool find_banked_tables(CortexM *core, unsigned exception, VectorTables *tables,
                               GError **error)
{
    BankSelection found = {.core = core};
    if (!mem_ap_read_word(core->ap, DSCSR, &found.dscsr, error))
        return false;
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, DSCSR, DSCSR_CDSKEY | DSCSR_BANK_NON_SECURE);
    size_t non_secure = batch_read(batch, VTOR);
    batch_write(batch, DSCSR, DSCSR_CDSKEY | DSCSR_BANK_SECURE);
    size_t secure = batch_read(batch, VTOR);
    size_t attribution = batch_read(batch, SAU_CTRL), control = batch_read(batch, AIRCR);
    size_t targets = read_irq_word(batch, NVIC_ITNS, exception);
    bool read = mem_ap_run(core->ap, batch, error);
    if (!target_retry(restore_selection, &found, read ? error : NULL) || !read)
        return false;

    bool to_secure = true, to_non_secure;
    if (exception >= FIRST_IRQ) {
        to_non_secure = has_irq_bit(batch_word(batch, targets), exception);
        to_secure = !to_non_secure;
    } else if (exception == EXCEPTION_NMI || exception == EXCEPTION_BUS_FAULT) {
        to_non_secure = batch_word(batch, control) & AIRCR_BFHFNMINS;
        to_secure = !to_non_secure;
    } else { /* each state has its own, but most firmware never leaves the Secure one */
        to_non_secure = exception != EXCEPTION_SECURE_FAULT && batch_word(batch, attribution) &&
                        batch_word(batch, non_secure);
    }
    if (to_secure)
        add_table(tables, batch_word(batch, secure));
    if (to_non_secure)
        add_table(tables, batch_word(batch, non_secure));
    return true;
}

bool cortex_m_find_vector_tables(Target *target, unsigned exception, VectorTables *tables,
                                 GError **error)
{
    CortexM *core = cortex_m(target);
    LINK_LOCKED(target->lock);
    SecureDebug secure_debug;
    *tables = (VectorTables){0};
    if (!read_secure_debug(core, &secure_debug, error))
        return false;
    return secure_debug == SECURE_DEBUG_ALLOWED
               ? find_banked_tables(core, exception, tables, error)
               : find_only_table(core, exception, secure_debug == SECURE_DEBUG_DENIED, tables,
                                 error);
}
