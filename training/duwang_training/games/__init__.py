"""What each game adds to the tools."""
