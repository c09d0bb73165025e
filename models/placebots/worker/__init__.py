"""Supervised processes, for what only a kill can stop: solvers and users' code."""
