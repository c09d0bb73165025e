"""The translation of a formulation's rows is in exact.py."""

from placebots.formulations.exact import Proposal, Translator

__all__ = ["Proposal", "Translator"]
