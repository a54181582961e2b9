"""The scripts behind `docs/evidence/`, in one folder for each subject.

Run one from the root of the checkout, as `python -m benchmarks.SUBJECT.NAME`.
"""
