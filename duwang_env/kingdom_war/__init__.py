"""Kingdom War. Its public names are in `duwang_env.kingdom_war_v0`."""
