/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every change to a debug register is on record, so that it can be undone or made again. */
#include "target/cortex_a/core.h"

#define LOCK_KEY 0xC5ACCE55u
#define LSR_LOCKED (1u << 1)

typedef struct {
    LoanKind kind;
    uint64_t address;
    uint32_t mask, value, original;
    bool made; /* else the write may have failed */
} Loan;

static GArray *loans_of(CortexA *core)
{
    if (!core->loans)
        core->loans = g_array_new(false, false, sizeof(Loan));
    return core->loans;
}

static Loan *find_loan(CortexA *core, LoanKind kind, uint64_t address)
{
    for (unsigned i = 0; i < loans_of(core)->len; i++) {
        Loan *loan = &g_array_index(core->loans, Loan, i);
        if (loan->kind == kind && loan->address == address)
            return loan;
    }
    return NULL;
}

static bool set_bits(CortexA *core, const Loan *loan, uint32_t value, GError **error)
{
    uint32_t word = 0;
    if (loan->mask != UINT32_MAX && !mem_ap_read_word(core->ap, loan->address, &word, error))
        return false;
    word = (word & ~loan->mask) | (value & loan->mask);
    if (loan->address == core->base + DBG_DSCR)
        core->status = word;
    return mem_ap_write_word(core->ap, loan->address, word, error);
}

static bool make_loan(CortexA *core, Loan *loan, GError **error)
{
    loan->made = set_bits(core, loan, loan->value, error);
    return loan->made;
}

static Loan *record_loan(CortexA *core, Loan loan)
{
    g_array_append_val(core->loans, loan);
    return &g_array_index(core->loans, Loan, core->loans->len - 1);
}

bool cortex_a_borrow(CortexA *core, LoanKind kind, uint64_t address, uint32_t mask, uint32_t value,
                     GError **error)
{
    Loan *loan = find_loan(core, kind, address);
    if (loan && loan->made && loan->value == value)
        return true;
    if (!loan) {
        uint32_t original;
        if (!mem_ap_read_word(core->ap, address, &original, error))
            return false;
        loan = record_loan(core, (Loan){kind, address, mask, .original = original});
    }
    loan->value = value;
    return make_loan(core, loan, error);
}

bool cortex_a_unlock(CortexA *core, uint64_t component, GError **error)
{
    uint32_t status;
    if (!mem_ap_read_word(core->ap, component + CORESIGHT_LSR, &status, error))
        return false;
    if (!(status & LSR_LOCKED))
        return true;
    /* Anything but the key locks it again. */
    Loan loan = {LOAN_ACCESS, component + CORESIGHT_LAR, UINT32_MAX, .value = LOCK_KEY};
    return make_loan(core, find_loan(core, loan.kind, loan.address) ?: record_loan(core, loan),
                     error);
}

bool cortex_a_hold_power(CortexA *core, GError **error)
{
    return cortex_a_borrow(core, LOAN_POWER, core->base + DBG_PRCR, PRCR_STAY_POWERED,
                           PRCR_STAY_POWERED, error);
}

bool cortex_a_holds_power(CortexA *core)
{
    return find_loan(core, LOAN_POWER, core->base + DBG_PRCR);
}

/* Such a register has lost our value already. */
static bool is_off(const CortexA *core, const Loan *loan)
{
    return !cortex_a_is_on(core) && loan->address - core->base < DBG_OSLAR;
}

bool cortex_a_give_back(CortexA *core, LoanKind kind, GError **error)
{
    for (unsigned i = loans_of(core)->len; i-- > 0;) {
        const Loan *loan = &g_array_index(core->loans, Loan, i);
        if (loan->kind != kind)
            continue;
        if (!is_off(core, loan) && !set_bits(core, loan, loan->original, error))
            return false;
        g_array_remove_index(core->loans, i);
    }
    return true;
}

bool cortex_a_renew_loans(CortexA *core, GError **error)
{
    for (unsigned i = 0; i < loans_of(core)->len; i++) {
        if (!make_loan(core, &g_array_index(core->loans, Loan, i), error))
            return false;
    }
    return true;
}
