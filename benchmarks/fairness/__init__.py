"""The fairness learner's speed, and what its certificate costs."""
