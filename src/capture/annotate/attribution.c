/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/annotate/attribution.h"

#include <glib.h>
#include <math.h>

/*
 * How far an owner's count may stray from its readings, in their standard errors, before it is
 * given a sample that it was read next to, is given just any, or is no longer given its own code.
 */
#define OWED_A_NEIGHBOUR 0.5
#define OWED_ANY 2.0
#define OVERDRAWN (-4.0)

typedef struct {
    const void *owner;
    double readings, samples;
    GHashTable *places; /* a set of Sightings */
    double sightings;   /* in all of them */
} Account;

/* Samples in one place that had the same owner before and after. */
typedef struct {
    uint64_t place; /* first, for g_int64_hash() */
    double count;
} Sightings;

struct Attribution {
    GHashTable *accounts; /* by owner */
    Account *most_owed;
};

static void account_free(void *account)
{
    g_hash_table_unref(((Account *)account)->places);
    g_free(account);
}

Attribution *attribution_new(void)
{
    Attribution *attribution = g_new0(Attribution, 1);
    attribution->accounts = g_hash_table_new_full(NULL, NULL, NULL, account_free);
    return attribution;
}

void attribution_free(Attribution *attribution)
{
    g_hash_table_unref(attribution->accounts);
    g_free(attribution);
}

static Account *account_of(Attribution *attribution, const void *owner)
{
    Account *account = g_hash_table_lookup(attribution->accounts, owner);
    if (!account) {
        account = g_new0(Account, 1);
        account->owner = owner;
        account->places = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        g_hash_table_insert(attribution->accounts, (void *)owner, account);
    }
    return account;
}

/* In standard errors. */
static double owed(const Account *account)
{
    return (account->readings - account->samples) / sqrt(account->readings + 1);
}

static Account *credit(Attribution *attribution, const void *owner)
{
    Account *account = account_of(attribution, owner);
    account->readings += 0.5;
    if (!attribution->most_owed || owed(account) > owed(attribution->most_owed))
        attribution->most_owed = account;
    return account;
}

static void note_sighting(Account *account, uint64_t place)
{
    Sightings *sightings = g_hash_table_lookup(account->places, &place);
    if (!sightings) {
        sightings = g_memdup2(&(Sightings){place, 0}, sizeof *sightings);
        g_hash_table_add(account->places, sightings);
    }
    sightings->count++;
    account->sightings++;
}

static double likelihood(const Account *account, uint64_t place)
{
    const Sightings *sightings = g_hash_table_lookup(account->places, &place);
    return sightings ? sightings->count / account->sightings : 0;
}

/* Code that always runs next to a switch is never sighted, and then only the accounts can tell. */
static bool has_better_claim(const Account *account, const Account *rival, uint64_t place)
{
    double own = likelihood(account, place), rivals = likelihood(rival, place);
    return own > 0 || rivals > 0 ? own > rivals : owed(account) > owed(rival);
}

static Account *choose(Attribution *attribution, const Evidence *evidence)
{
    Account *likelier = credit(attribution, evidence->before);
    Account *other = credit(attribution, evidence->after);
    /* After sleep-on-exit, the PC is still in the handler. */
    if (evidence->by_code && !evidence->asleep) {
        Account *by_code = account_of(attribution, evidence->by_code);
        if (owed(by_code) > OVERDRAWN)
            return by_code;
    }

    if (likelier == other) {
        note_sighting(likelier, evidence->place);
    } else if (has_better_claim(other, likelier, evidence->place)) {
        Account *first = likelier;
        likelier = other;
        other = first;
    }
    /* A sleeping sample stays with its likeliest owner. Moving it would balance the accounts by
     * giving the idle task's sleep to a busy task, and that task's work to the idle one. */
    if (evidence->asleep || owed(likelier) > OWED_A_NEIGHBOUR)
        return likelier;
    if (owed(other) > OWED_A_NEIGHBOUR)
        return other;
    return owed(likelier) < 0 && owed(attribution->most_owed) > OWED_ANY ? attribution->most_owed
                                                                         : likelier;
}

const void *attribution_choose(Attribution *attribution, const Evidence *evidence)
{
    Account *account = choose(attribution, evidence);
    account->samples++;
    return account->owner;
}
