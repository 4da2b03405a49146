"""A view of the table as text, SVG or pixels. Nothing here can see more than the view."""
