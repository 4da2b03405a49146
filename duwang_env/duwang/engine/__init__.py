"""The rules, once, as compiled functions. Nothing here imports project code from elsewhere."""
