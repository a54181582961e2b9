"""Domains, and tables inside them, for property tests."""

import pandas as pd
from hypothesis import strategies as st

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.domains.schema import Schema

AWKWARD = ["NA", "007", "7", "1.0", "a,b", "a;b", 'say "hi"', "two\nlines", "Süd", "x\ty", "1,5"]


@st.composite
def categoricals(draw, missing):
    texts = st.sampled_from([*AWKWARD, "None", "yes"])
    kind = draw(st.sampled_from([texts, st.integers(-9, 2000), st.booleans()]))
    return Categorical(draw(st.lists(kind, min_size=1, max_size=6, unique=True)), missing=missing)


@st.composite
def ranges(draw, missing):
    kind = draw(st.sampled_from([Integer, Continuous]))
    low = draw(st.integers(-5000, 5000))
    high = low + draw(st.integers(0, 3000))
    spikes = draw(st.lists(st.integers(low, high), max_size=3))
    inner = draw(st.sets(st.integers(low, high), max_size=4))
    edges = st.just(sorted({low, high, *inner})) if low < high else st.nothing()
    bins = draw(st.none() | st.integers(1, 300) | edges)
    return kind(low, high, bins=bins, spikes=spikes, missing=missing)


domains = st.booleans().flatmap(lambda missing: categoricals(missing) | ranges(missing))


def values_of(domain):
    if isinstance(domain, Categorical):
        inside = st.sampled_from(domain.values)
    else:
        numbers = (st.integers if domain.whole else st.floats)(domain.low, domain.high)
        inside = numbers | st.sampled_from([domain.low, domain.high, *domain.spikes])
    return inside | st.none() if domain.missing else inside


@st.composite
def tables(draw):
    """A schema, and a table of plain Python values inside it."""
    rows = draw(st.integers(1, 8))
    chosen = draw(st.lists(domains, min_size=1, max_size=4))
    schema = Schema({f"col_{at}": domain for at, domain in enumerate(chosen)})
    columns = {
        name: draw(st.lists(values_of(domain), min_size=rows, max_size=rows))
        for name, domain in schema.items()
    }
    return schema, pd.DataFrame(columns, dtype=object)


def plain(table):
    """Each column as a list, with None for a missing value."""
    return {name: [None if pd.isna(v) else v for v in table[name].tolist()] for name in table}
