"""Duwang, the two-player fighting game. Its public face is `duwang_env.duwang_v0`."""
