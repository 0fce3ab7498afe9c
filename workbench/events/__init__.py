"""Fixations from raw gaze."""
