"""Readers, the dataset catalogue and the store."""
