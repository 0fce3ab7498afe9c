"""What a dashboard knows and does, without any widget."""
