"""The one reduction: a board and its rules become blocks, rows and a structure."""
