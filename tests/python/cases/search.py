"""Operators that find, sort and choose."""

OPERATORS = {}

TUNED = {}
