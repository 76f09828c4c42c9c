"""A dream: its phases, models, ledger, events and journal."""
