"""How each game is shown to a person. A game's folder may hold any of three modules.

- `terminal`, with `play(game, opponent, seat, seed, language, out, coach)`.
- `replay`, with `load(file)`, `seats(replay)` and `narrate(replay, viewer, language)`.
- `browser`, with a class `Site` that fits `duwang_app.web.site.Site`.
"""
