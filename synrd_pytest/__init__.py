"""Re-run published findings on differentially private synthetic data."""
