"""Worlds: the deals that a seat cannot tell from the real one. They are counted, not tried."""
