"""What a statistic is, exactly, found by running its finding on a table that holds no rows."""
