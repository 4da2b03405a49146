"""Pure, seeded jobs: cached by their inputs, and run on local processes or a Ray cluster."""
