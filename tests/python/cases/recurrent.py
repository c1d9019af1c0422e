"""Recurrent layers."""

OPERATORS = {}

TUNED = {}
