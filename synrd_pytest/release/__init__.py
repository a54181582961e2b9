"""One private table for publication, with its statement and its entry in the ledger."""
