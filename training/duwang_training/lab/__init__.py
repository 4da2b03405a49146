"""The balance lab: what mechanics and cards are worth once players adapt, and what to change."""
