"""The replaceable functions that the stages call."""
