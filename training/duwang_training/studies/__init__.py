"""The balance study: what trained agents do, what it is worth, and the page that says so."""
