"""The combining rules' coverage, and the discovery scan."""
