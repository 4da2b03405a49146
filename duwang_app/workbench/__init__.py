"""The work behind the workbench page, for any game that has a `Lab`."""
