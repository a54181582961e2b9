import numpy as np
import pytest
from hypothesis import given, settings

from synrd_pytest.methods.graphical.junction_tree import (
    JunctionTree,
    fits,
    link,
    unlinked,
)

from .models import AWKWARD, structures


@settings(max_examples=200)
@given(structures(max_width=12))
def test_the_cliques_are_maximal_and_form_a_junction_tree(structure):
    sizes, sets = structure
    tree = JunctionTree(sizes, sets)
    held = [set(clique.columns) for clique in tree.cliques]
    assert all(set(columns) <= held[tree.home(columns)] for columns in sets)
    assert all(sum(clique <= other for other in held) == 1 for clique in held)
    seen = set()
    for clique in tree.cliques:
        assert seen.isdisjoint(clique.own)
        seen.update(clique.own)
        assert set(clique.separator) <= (set() if clique.parent is None else held[clique.parent])
    assert seen == set(range(len(sizes)))


@settings(max_examples=200)
@given(structures(max_width=12))
def test_the_size_check_agrees_with_the_built_tree_to_the_cell(structure):
    sizes, sets = structure
    tree, graph = JunctionTree(sizes, sets), link(unlinked(len(sizes)), sets)
    largest = max(tree.clique_cells)
    assert fits(sizes, graph, total_cells=tree.cells, clique_cells=largest)
    assert not fits(sizes, graph, total_cells=tree.cells - 1, clique_cells=largest)
    assert not fits(sizes, graph, total_cells=tree.cells, clique_cells=largest - 1)


def test_a_tree_gains_no_edges_even_where_its_inner_columns_are_cheapest():
    chain = [(0, 1), (1, 2), (2, 3), (3, 4)]
    tree = JunctionTree([1000, 2, 2, 2, 1000], chain)
    assert sorted(tuple(sorted(clique.columns)) for clique in tree.cliques) == chain


@pytest.mark.parametrize(("name", "depth"), [("long chain", 5), ("forest", 1)])
def test_trees_hang_from_their_centre(name, depth):
    assert JunctionTree(*AWKWARD[name]).cliques[-1].depth == depth


def test_numpy_integers_do_not_overflow_on_a_wide_table():
    sizes, everything = np.full(70, 2, np.uint8), tuple(np.arange(70))
    graph = link(unlinked(70), [everything])
    assert fits(sizes, graph, total_cells=2**70, clique_cells=2**70)
    assert not fits(sizes, graph, total_cells=2**70 - 1, clique_cells=2**70)
