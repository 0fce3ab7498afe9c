"""Saliency models: functions from an RGB image of bytes to a map."""
