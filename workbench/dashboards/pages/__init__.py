"""One function a page, which describes the screen for the present settings."""
