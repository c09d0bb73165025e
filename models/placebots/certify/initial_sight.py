"""The greedy cover is in initial.py."""

from placebots.certify.initial import FirstWatchers

__all__ = ["FirstWatchers"]
