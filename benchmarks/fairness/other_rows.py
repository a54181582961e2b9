"""How the defaults train on the blocks of 200 communities that the paper's experiment leaves out.

    python -m benchmarks.fairness.other_rows

It needs `synrd fetch kearns2019average`, and prints the least and the most of each figure.
"""

import argparse
import sys

import numpy as np
from threadpoolctl import threadpool_limits

from synrd_pytest import SynrdError
from synrd_pytest.aif import AIFClassifier, audit
from synrd_pytest.aif.datasets import PEOPLE, community_tasks
from synrd_pytest.aif.experiment import SHOWN_SPREADS, coin_mixture, unconstrained_model
from synrd_pytest.cli.fairness import load_communities


def figures(block, spread):
    plain = audit(block.Y, unconstrained_model(block).predict_proba(block.X))
    model = AIFClassifier(spread / 2).fit(block.X, block.Y)
    return model.spread_, model.error_, coin_mixture(plain, spread).error - model.error_


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        table = load_communities(None)
    except SynrdError as error:
        sys.exit(str(error))
    starts = range(PEOPLE, len(table) - PEOPLE + 1, PEOPLE)
    blocks = [community_tasks(table[start : start + PEOPLE]) for start in starts]
    print("| Allowed spread | Spread | Error | Below the coin mixture by |\n|---|---|---|---|")
    for spread in SHOWN_SPREADS:
        with threadpool_limits(1):
            columns = np.transpose([figures(block, spread) for block in blocks])
        cells = [f"{each.min():.3f} to {each.max():.3f}" for each in columns]
        print(f"| {spread:.2f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
