"""The trained player: its inputs, its layers and its checkpoint file."""
