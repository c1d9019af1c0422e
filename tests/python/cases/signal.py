"""Fourier transforms, complex numbers and random numbers."""

OPERATORS = {}

TUNED = {}
