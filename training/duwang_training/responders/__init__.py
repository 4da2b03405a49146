"""`exploit`: the responders that it tries against an agent, and how it picks and scores one."""
