"""This model-written library of private synthesizers has planted bugs, for use as a blind test.

It is test material and must not be used to protect real data.
"""

from .copula import Copula
from .harmless import (
    EigenFactor,
    GumbelChoice,
    PhiloxStreams,
    ShuffledRows,
    TwoExponentials,
    TwoHalves,
)
from .networks import BayesNet, MarginalTree
from .privacy_bugs import (
    BackwardConversion,
    BestOfThree,
    BroadcastNoise,
    CappedNoise,
    ConstantSeed,
    DefaultDelta,
    DonorValues,
    ExactRowCount,
    GreedyParents,
    ModeImputation,
    ObservedRange,
    OneCellSensitivity,
    PaddedRows,
    ParallelTables,
    ShareSensitivity,
    SigmaAsVariance,
    SparseNoise,
    TrueGroups,
    UnboundedScores,
    WholeNoise,
)
from .utility_bugs import (
    RepeatedBatches,
    ShiftedCodes,
    SplitTwice,
    SquaredWeights,
    TransposedFactor,
    TypicalMembers,
    WeakestLinks,
)

SOUND = [BayesNet, MarginalTree, Copula]
PRIVACY_BUGS = [
    ParallelTables,
    ObservedRange,
    GreedyParents,
    ExactRowCount,
    CappedNoise,
    WholeNoise,
    PaddedRows,
    BackwardConversion,
    DefaultDelta,
    SparseNoise,
    BroadcastNoise,
    ConstantSeed,
    TrueGroups,
    ShareSensitivity,
    BestOfThree,
    OneCellSensitivity,
    UnboundedScores,
    SigmaAsVariance,
    ModeImputation,
    DonorValues,
]
UTILITY_BUGS = {
    SplitTwice: BayesNet,
    TypicalMembers: BayesNet,
    RepeatedBatches: BayesNet,
    WeakestLinks: MarginalTree,
    SquaredWeights: MarginalTree,
    TransposedFactor: Copula,
    ShiftedCodes: Copula,
}
HARMLESS = {
    TwoExponentials: BayesNet,
    ShuffledRows: BayesNet,
    GumbelChoice: MarginalTree,
    PhiloxStreams: MarginalTree,
    EigenFactor: Copula,
    TwoHalves: Copula,
}
