"""Derives code and documentation from the op declarations under include/wick/ops."""
