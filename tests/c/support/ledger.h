/* An allocator that keeps accounts, hands out junk, and fails on request. */
#ifndef TESTS_LEDGER_H
#define TESTS_LEDGER_H

#include <pinnace/pinnace.h>

typedef struct ledger_block ledger_block;

/* Starts zeroed. Read it only while no other thread allocates. */
typedef struct ledger {
    size_t allocations; /* Asked for so far, granted or not. */
    size_t live_bytes;
    size_t fail_at;        /* The allocation of this number, counted from 1, is refused. */
    bool (*refuses)(void); /* Optional: so is any for which this holds. */
    ledger_block *blocks;
} ledger;

/* An environment that allocates from `accounts`, and offers the probe, island and witness. */
pnn_environment *ledger_environment(ledger *accounts, size_t memory_limit);

/* Fills the newest live block of this size with junk, and says whether there was one. */
bool ledger_scribble(ledger *accounts, size_t bytes);

#endif
