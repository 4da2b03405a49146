"""The game interface, its adapters, and what every game needs: errors, files and seeds."""
