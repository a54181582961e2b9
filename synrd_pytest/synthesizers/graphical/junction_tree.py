"""The junction tree that covers a list of column sets."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from synrd_pytest.synthesizers.marginals import Columns, cells

Graph: TypeAlias = list[set[int]]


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
        self.cliques = _root_at_centre(*_maximal_cliques(list(_eliminate(sizes, graph))))
        self.clique_cells = [cells(sizes, clique.columns) for clique in self.cliques]
        self.cells = sum(self.clique_cells)
        self._holders: list[set[int]] = [set() for _ in sizes]
        for index, clique in enumerate(self.cliques):
            for column in clique.columns:
                self._holders[column].add(index)

    def home(self, columns: Columns) -> int | None:
        """The smallest clique that holds all these columns, if any does."""
        holders = set.intersection(*[self._holders[column] for column in columns])
        return min(holders, key=self.clique_cells.__getitem__, default=None)

    def shape(self, columns: Columns) -> tuple[int, ...]:
        """The shape of a table over these columns."""
        return tuple([self.sizes[column] for column in columns])


def unlinked(columns: int) -> Graph:
    """The graph with no edges."""
    return [set() for _ in range(columns)]


def link(graph: Graph, column_sets: Iterable[Columns]) -> Graph:
    """A copy of the graph in which the columns of each set are all neighbours."""
    linked = [set(neighbours) for neighbours in graph]
    for columns in column_sets:
        for column in columns:
            linked[column].update(columns)
            linked[column].remove(column)
    return linked


def fits(sizes: Sequence[int], graph: Graph, *, total_cells: float, clique_cells: float) -> bool:
    """Whether the graph's junction tree keeps to both limits, found without building it."""
    total = 0
    separators = set()
    for column, neighbours in _eliminate(sizes, graph):
        clique = neighbours | {column}
        if clique not in separators:  # Otherwise it lies inside a clique already counted.
            size = cells(sizes, tuple(clique))
            total += size
            if size > clique_cells or total > total_cells:
                return False
        separators.add(neighbours)
    return True


def _eliminate(sizes: Sequence[int], graph: Graph) -> Iterator[tuple[int, frozenset[int]]]:
    """Remove the columns one by one, linking and yielding the neighbours that each has left.

    A column that needs no new link goes first, so a tree or any other chordal graph gains none.
    After those comes the column that makes the smallest table.
    """
    graph = [neighbours | {column} for column, neighbours in enumerate(graph)]

    def priority(column: int) -> tuple[bool, int, int]:
        family = graph[column]
        needs_links, size = False, 1
        for member in family:
            size *= sizes[member]
            needs_links = needs_links or not family <= graph[member]
        return needs_links, size, column

    current = {column: priority(column) for column in range(len(sizes))}
    queue = sorted(current.values())
    while current:
        entry = heapq.heappop(queue)
        column = entry[-1]
        if current.get(column) != entry:
            continue
        del current[column]
        neighbours = frozenset(graph[column] - {column})
        yield column, neighbours
        for other in neighbours:
            graph[other] |= neighbours
            graph[other].remove(column)
        for other in neighbours:
            current[other] = priority(other)
            heapq.heappush(queue, current[other])


def _maximal_cliques(eliminated: list[tuple[int, frozenset[int]]]) -> tuple[list[set[int]], Graph]:
    """The maximal cliques of an elimination, and the edges that join them into a forest."""
    position = {column: place for place, (column, _) in enumerate(eliminated)}
    cliques: list[set[int]] = []
    edges: Graph = []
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


def _root_at_centre(cliques: list[set[int]], edges: Graph) -> list[Clique]:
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
