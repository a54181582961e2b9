"""A chain of multinomial regressions, fitted to noisy moments: the parts of `aim-findings`."""
