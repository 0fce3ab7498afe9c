"""Saliency models: functions from an RGB image to a map."""
