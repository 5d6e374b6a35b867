"""Molecular subtypes: finding them, and describing them."""
