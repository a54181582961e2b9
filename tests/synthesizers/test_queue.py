"""The queue's draws that are not stored."""

from contextlib import closing

import pytest

from synrd_pytest.errors import FitError
from synrd_pytest.fitting.local import LocalExecutor
from synrd_pytest.fitting.queue import FitQueue
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.synthesizers.protocol import About, Draw, Synthesizer
from tests.synthesizers.jobs import job


class FailsAtTheTenth(Synthesizer):
    about = About("tenth", "1", "None.", {})
    runs_in_child = True

    def __init__(self):
        self.started = []

    def draw(self, job):
        self.started.append(job.seed)
        if job.seed == 9:
            raise FitError("it broke")
        return Draw("rows", [[job.seed]], 0, 0)


@pytest.mark.parametrize("workers", [1, 2])
def test_unstored_draws_come_in_order_until_one_fails_and_leave_no_file(tmp_path, workers):
    synthesizer, store = FailsAtTheTenth(), DrawStore(tmp_path, "run", 10**6)
    with closing(FitQueue(store, LocalExecutor(workers))) as queue:
        draws = queue.draw_unstored(synthesizer, [job(seed=seed) for seed in range(100)])
        assert [next(draws).arrays[0][0] for _ in range(9)] == list(range(9))
        with pytest.raises(FitError, match="it broke"):
            next(draws)
    assert max(synthesizer.started) < 9 + 2 * workers
    assert not list(tmp_path.iterdir())
