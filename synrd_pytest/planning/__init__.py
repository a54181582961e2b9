"""What a plan advises about a release."""
