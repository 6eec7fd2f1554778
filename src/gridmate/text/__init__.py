"""Text measured in tokens."""
