"""The rules, as generators that yield a question whenever a seat has a choice."""
