"""Branch and cut and local search, on rows alone. Nothing here knows a board or a rule."""
