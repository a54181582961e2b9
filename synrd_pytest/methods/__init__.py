"""The private algorithms and their accountant: arrays in, a model out."""
