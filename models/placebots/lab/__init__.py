"""Formulations compared, exported and explained."""
