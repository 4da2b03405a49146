"""The standard cards, skills and generals, written as a user would write their own."""
