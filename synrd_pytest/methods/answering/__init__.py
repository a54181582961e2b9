"""Private answers to questions, with intervals that count sampling, noise and clipping.

`docs/reference/answers.md` describes the method. `answering.py` is the place to start.
"""
