"""The scripts behind `docs/evidence/`, in one folder for each subject.

Run one from the root of the checkout, as `python -m benchmarks.SUBJECT.NAME`.
"""

import atexit
import os
import shutil
import tempfile

# The scripts release the same tables again and again, which the user's own ledgers must not count.
os.environ["XDG_DATA_HOME"] = tempfile.mkdtemp(prefix="synrd-benchmark-")
atexit.register(shutil.rmtree, os.environ["XDG_DATA_HOME"], ignore_errors=True)
