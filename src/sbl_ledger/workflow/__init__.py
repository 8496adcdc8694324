"""What people do to a ledger: each act becomes events."""
