"""Looking ahead in Kingdom War: simulating new content, and `master+search`.

Both play only in *worlds*: random games that the mover cannot tell from the real one. The critic
sees every secret of a world, and none of the real game.
"""
