"""The junction tree that covers a list of column sets."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from synrd_pytest.methods.marginals import Columns, cells

# For each column, a bit mask of itself and its neighbours.
Graph: TypeAlias = list[int]
_Forest: TypeAlias = list[set[int]]


@dataclass(frozen=True)
class Clique:
    """A node of the tree. Its tables have the separator's axes first, then its own columns'."""

    separator: Columns
    own: Columns
    parent: int | None
    depth: int

    @property
    def columns(self) -> Columns:
        return self.separator + self.own


class JunctionTree:
    """A forest of cliques in order of depth. Each column is `own` to exactly one of them."""

    def __init__(self, sizes: Sequence[int], column_sets: Iterable[Columns]) -> None:
        self.sizes = tuple(sizes)
        graph = link(unlinked(len(sizes)), column_sets)
        self.cliques = _root_at_centre(*_maximal_cliques(sizes, graph))
        self.clique_shapes = [self.shape(clique.columns) for clique in self.cliques]
        self.clique_cells = [math.prod(shape) for shape in self.clique_shapes]
        self.cells = sum(self.clique_cells)
        self._homes: dict[Columns, int | None] = {}
        self._holders: list[set[int]] = [set() for _ in sizes]
        for index, clique in enumerate(self.cliques):
            for column in clique.columns:
                self._holders[column].add(index)

    def home(self, columns: Columns) -> int | None:
        """The smallest clique that holds all these columns, if any does."""
        if columns not in self._homes:
            holders = set.intersection(*[self._holders[column] for column in columns])
            self._homes[columns] = min(holders, key=self.clique_cells.__getitem__, default=None)
        return self._homes[columns]

    def shape(self, columns: Columns) -> tuple[int, ...]:
        """The shape of a table over these columns."""
        return tuple([self.sizes[column] for column in columns])


def unlinked(columns: int) -> Graph:
    """The graph with no edges."""
    return [1 << column for column in range(columns)]


def link(graph: Graph, column_sets: Iterable[Columns]) -> Graph:
    """A copy of the graph in which the columns of each set are all neighbours."""
    linked = graph.copy()
    for columns in column_sets:
        mask = sum({1 << int(column) for column in columns})
        for column in columns:
            linked[column] |= mask
    return linked


def fits(sizes: Sequence[int], graph: Graph, *, total_cells: float, clique_cells: float) -> bool:
    """Whether the graph's junction tree keeps to both limits, found without building it."""
    total = 0
    separators = set()
    for column, neighbours, size in _eliminate(sizes, graph):
        if neighbours | 1 << column not in separators:  # Otherwise it lies in a counted clique.
            total += size
            if size > clique_cells or total > total_cells:
                return False
        separators.add(neighbours)
    return True


@lru_cache(maxsize=2**15)
def _members(mask: int) -> Columns:
    """The columns of a bit mask."""
    columns = []
    while mask:
        lowest = mask & -mask
        columns.append(lowest.bit_length() - 1)
        mask ^= lowest
    return tuple(columns)


def _eliminate(sizes: Sequence[int], graph: Graph) -> Iterator[tuple[int, int, int]]:
    """Remove the columns one by one, linking the neighbours that each has left.

    Yields the column, the mask of those neighbours, and the cells of the table over them all.
    A column that needs no new link goes first, so a tree or any other chordal graph gains none.
    After those comes the column that makes the smallest table.
    """
    graph = graph.copy()
    sizes = [int(size) for size in sizes]

    def priority(column: int, size: int) -> tuple[bool, int, int]:
        family = graph[column]
        for member in _members(family):
            if family & graph[member] != family:
                return True, size, column
        return False, size, column

    current = {c: priority(c, cells(sizes, _members(family))) for c, family in enumerate(graph)}
    queue = sorted(current.values())
    while current:
        _, size, column = entry = heapq.heappop(queue)
        if current.get(column) is not entry:
            continue
        del current[column]
        bit = 1 << column
        neighbours = graph[column] ^ bit
        yield column, neighbours, size
        resized = []
        for other in _members(neighbours):
            size = current[other][1] // sizes[column]
            for gained in _members(neighbours & ~graph[other]):
                size *= sizes[gained]
            graph[other] = (graph[other] | neighbours) ^ bit
            resized.append((other, size))
        for other, size in resized:
            current[other] = entry = priority(other, size)
            heapq.heappush(queue, entry)


def _maximal_cliques(sizes: Sequence[int], graph: Graph) -> tuple[list[set[int]], _Forest]:
    """The maximal cliques of the triangulated graph, and the edges that join them."""
    eliminated = [(column, set(_members(mask))) for column, mask, _ in _eliminate(sizes, graph)]
    position = {column: place for place, (column, _) in enumerate(eliminated)}
    cliques: list[set[int]] = []
    edges: _Forest = []
    owner: dict[int, int] = {}
    for column, neighbours in reversed(eliminated):
        host = owner[min(neighbours, key=position.__getitem__)] if neighbours else None
        if host is not None and cliques[host] == neighbours:
            cliques[host].add(column)
            owner[column] = host
            continue
        owner[column] = len(cliques)
        cliques.append({column, *neighbours})
        edges.append(set())
        if host is not None:
            edges[host].add(owner[column])
            edges[owner[column]].add(host)
    return cliques, edges


def _root_at_centre(cliques: list[set[int]], edges: _Forest) -> list[Clique]:
    """Hang each tree from its centre, since inference takes a step for each level of depth."""
    children: list[list[int]] = [[] for _ in cliques]
    roots = []
    leaves = [node for node, adjacent in enumerate(edges) if len(adjacent) <= 1]
    for leaf in leaves:  # Grows as leaves are peeled off.
        if not edges[leaf]:
            roots.append(leaf)
            continue
        stem = edges[leaf].pop()
        children[stem].append(leaf)
        edges[stem].remove(leaf)
        if len(edges[stem]) == 1:
            leaves.append(stem)

    rooted = [Clique((), tuple(sorted(cliques[root])), None, 0) for root in roots]
    order = list(roots)
    for index, node in enumerate(order):  # Grows breadth first.
        for child in children[node]:
            separator = tuple(sorted(cliques[child] & cliques[node]))
            own = tuple(sorted(cliques[child] - cliques[node]))
            rooted.append(Clique(separator, own, index, rooted[index].depth + 1))
            order.append(child)
    return rooted
