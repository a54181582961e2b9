"""A chain of multinomial regressions, fitted to noisy moments: `moments` and `aim-findings`."""
