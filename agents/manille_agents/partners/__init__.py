"""Frozen partners with conventions of their own, to measure and to train teamwork."""
