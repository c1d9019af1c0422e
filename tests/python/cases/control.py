"""Branches, loops, calls and variables."""

OPERATORS = {}

TUNED = {}
