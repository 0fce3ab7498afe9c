"""Analyses of a designed experiment: its areas, groups and conditions."""
