"""Kingdom War's learner and figures."""
