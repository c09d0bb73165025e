"""Text parsers that return plain grids."""
