"""Frozen, typed values. They import nothing from the layers above."""
