"""The queue of fits, the places where they are made, and the cache of their draws."""
