"""The privacy audit and the check for near copies: what they catch, and what they cost."""
