"""Matching, flow and local search. A matching gives each right node its left node, or -1."""
