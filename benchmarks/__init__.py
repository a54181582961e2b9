"""The scripts behind `docs/evidence/`, in one folder for each subject.

Run one from the root of the checkout, as `python -m benchmarks.SUBJECT.NAME`.
"""

import atexit
import os
import shutil
import tempfile
import uuid
from pathlib import Path

# The scripts release the same tables again and again, which the user's own ledgers must not count.
_DATA_FOLDER = Path(tempfile.gettempdir(), f"synrd-benchmark-{uuid.uuid4().hex}")
os.environ["XDG_DATA_HOME"] = str(_DATA_FOLDER)
atexit.register(shutil.rmtree, _DATA_FOLDER, ignore_errors=True)
