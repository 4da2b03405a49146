"""Intervals, ratings and sequential tests. They know no game and no tool."""
