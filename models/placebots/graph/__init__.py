"""Bipartite matching and flows. A matching gives each right node its left node, or -1."""
