"""Average Individual Fairness (Kearns, Roth and Sharifi-Malvajerdi, NeurIPS 2019).

When each person faces many yes-or-no decisions, `AIFClassifier` learns one randomised classifier
a task so that everybody's error rate, averaged over the tasks, is about the same. `audit` and
`assert_fair` check that of any model's predictions.
"""

from .classifier import AIFClassifier, SpreadWarning
from .datasets import make_tasks
from .metrics import Audit, assert_fair, audit, individual_rates, spread
from .oracles import FiniteClass

__all__ = [
    "AIFClassifier",
    "Audit",
    "FiniteClass",
    "SpreadWarning",
    "assert_fair",
    "audit",
    "individual_rates",
    "make_tasks",
    "spread",
]
