"""Exact values at best play with all four hands open."""
