"""The widgets that show a screen, and pass the user's actions to the state."""
