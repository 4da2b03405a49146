"""Duwang's learner, mechanics and figures."""
