"""The trusted core: checks placements and certificates against the raw map.

It shares no code with the block builder, the methods or the search for certificates, believes no
number that it is handed, and computes in integers. Whatever is wrong raises `Rejected`.
"""

from placebots.verifier.certificate import proved_bound
from placebots.verifier.lasers import Rejected, read_cells
from placebots.verifier.placement import check_pins, placement_value

__all__ = ["Rejected", "check_pins", "placement_value", "proved_bound", "read_cells"]
