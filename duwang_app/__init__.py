"""The `duwang` command. It has no Python interface of its own."""
