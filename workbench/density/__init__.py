"""Fixation densities, validated on held-out subjects."""
