"""Compiled code for the trainers."""
