"""Where each table of a junction tree lies in memory, once the evidence has sliced the observed variables away.

A result is stored in the order that its parent wants: by the parent's groups of variables, the largest group
changing fastest. So every product is four nested loops, the longest of them innermost and contiguous.
"""

from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.plan import LEFT, RESULT, RIGHT, Tree
from models_app.compute.graph.potentials import Scopes
from models_app.compute.jit import bare_kernel, inline_kernel, kernel

GATHER, SCATTER, ADD = 0, 1, 2

_RUN = 256


class Layout(NamedTuple):
    """state: each variable's, or -1. spans: its number of states, or 1 where it is observed.

    lengths, order: (nodes, 4), the cells of each group, and the groups from the slowest to the fastest.
    strides: (nodes, 3, 4), of each group in each of the node's three tables, or 0 in the table that lacks it.
    slot, cells: where each node's result starts in the arena, and its size.
    scale, lowest: what each result was multiplied by, and its least cell that is not zero.
    stride_of, offsets, wheels: room for `transfer` to work in.
    """

    state: Ints
    spans: Ints
    lengths: Ints
    order: Ints
    strides: Ints
    slot: Ints
    cells: Ints
    scale: Floats
    lowest: Floats
    stride_of: Ints
    offsets: Ints
    wheels: Ints


@kernel
def new_layout(tree: Tree, sizes: Ints) -> Layout:
    nodes, longest = len(tree.parent), _RUN
    for size in sizes:
        longest = max(longest, 8 * size)
    return Layout(
        np.empty(len(sizes), np.int64),
        np.empty(len(sizes), np.int64),
        np.empty((nodes, 4), np.int64),
        np.empty((nodes, 4), np.int64),
        np.empty((nodes, 3, 4), np.int64),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.float64),
        np.empty(nodes, np.float64),
        np.empty(len(sizes), np.int64),
        np.empty(longest, np.int64),
        np.empty((64, 3), np.int64),
    )


@bare_kernel
def lay_out(tree: Tree, sizes: Ints, codes: Ints, layout: Layout) -> int:
    """Fill in the layout for one row of evidence. Returns the cells that the results take."""
    for variable in range(len(sizes)):
        state = max(codes[variable], -1 if sizes[variable] > 1 else 0)
        layout.state[variable] = state
        layout.spans[variable] = sizes[variable] if state < 0 else 1
    used = 1
    for node in range(len(tree.parent)):
        if tree.children[node, 0] < 0:
            continue
        lengths, order = layout.lengths[node], layout.order[node]
        for group in range(4):
            length = 1
            for variable in tree.variables[tree.bounds[node, group] : tree.bounds[node, group + 1]]:
                length *= layout.spans[variable]
            lengths[group] = length
            place = group
            while place > 0 and lengths[order[place - 1]] >= length:
                order[place] = order[place - 1]
                place -= 1
            order[place] = group
        for table in (LEFT, RIGHT, RESULT):
            cells = 1
            for place in range(3, -1, -1):
                group = order[place]
                layout.strides[node, table, group] = 0 if group == table else cells
                cells *= 1 if group == table else lengths[group]
            if table != RESULT:
                child = tree.children[node, table]
                layout.slot[child], layout.cells[child] = used, cells
                used += cells
    layout.slot[-1], layout.cells[-1] = 0, 1
    return used


@inline_kernel
def first_cell(tree: Tree, scopes: Scopes, layout: Layout, leaf: int) -> int:
    """Where, among the cells of all the tables, the slice of a leaf's table that agrees with the evidence starts."""
    table = tree.table[leaf]
    first = scopes.starts[table]
    for at in range(scopes.bounds[table], scopes.bounds[table + 1]):
        first += scopes.strides[at] * max(layout.state[scopes.variables[at]], 0)
    return first


@inline_kernel
def _note_strides(tree: Tree, scopes: Scopes, layout: Layout, node: int) -> None:
    """Of each variable, in a leaf's table or in an inner node's fresh result."""
    table, parent = tree.table[node], tree.parent[node]
    if tree.children[node, 0] >= 0:
        for group in range(4):
            stride = layout.strides[node, RESULT, group]
            for at in range(tree.bounds[node, group + 1] - 1, tree.bounds[node, group] - 1, -1):
                layout.stride_of[tree.variables[at]] = stride
                stride *= layout.spans[tree.variables[at]]
    elif table == len(scopes.starts) - 2:  # The constant, which stands in for a table of ones.
        for at in range(tree.bounds[parent, 0], tree.bounds[parent, 4]):
            layout.stride_of[tree.variables[at]] = 0
    else:
        for at in range(scopes.bounds[table], scopes.bounds[table + 1]):
            layout.stride_of[scopes.variables[at]] = scopes.strides[at]


@inline_kernel
def transfer(
    tree: Tree, scopes: Scopes, layout: Layout, node: int, source: Floats, slot: Floats, scale: float, how: int
) -> None:
    """Copy between a node's slot and `source`, which is its table if it is a leaf, and otherwise its fresh result.

    GATHER fills the slot. SCATTER and ADD go the other way. The fastest variables are walked through a list of
    offsets, and the others by the wheels of an odometer: each has a position, a length and a stride.
    """
    _note_strides(tree, scopes, layout, node)
    offsets, wheels = layout.offsets, layout.wheels
    offsets[0], run, turning, contiguous = 0, 1, 0, True
    parent = tree.parent[node]
    for place in range(3, -1, -1):
        group = layout.order[parent, place]
        if group <= RIGHT and tree.children[parent, group] == node:
            continue
        for at in range(tree.bounds[parent, group + 1] - 1, tree.bounds[parent, group] - 1, -1):
            span, stride = layout.spans[tree.variables[at]], layout.stride_of[tree.variables[at]]
            if span == 1:
                continue
            if turning or (run > 8 and (run * span > _RUN or run * run > len(slot))):
                wheels[turning, 0], wheels[turning, 1], wheels[turning, 2] = 0, span, stride
                turning += 1
                continue
            contiguous &= stride == run
            for cell in range(np.uint64(run * (span - 1))):
                offsets[cell + np.uint64(run)] = offsets[cell] + stride
            run *= span

    first = 0
    for start in range(0, len(slot), run):
        here, there = slot[start : start + run], source[first:]
        if how == GATHER and contiguous:
            for cell in range(len(here)):
                here[cell] = there[cell] * scale
        elif how == GATHER:
            for cell in range(len(here)):
                here[cell] = there[np.uint64(offsets[cell])] * scale
        elif how == SCATTER:
            for cell in range(len(here)):
                there[np.uint64(offsets[cell])] = here[cell] * scale
        else:
            for cell in range(len(here)):
                there[np.uint64(offsets[cell])] += here[cell] * scale
        for wheel in range(turning):
            wheels[wheel, 0] += 1
            first += wheels[wheel, 2]
            if wheels[wheel, 0] < wheels[wheel, 1]:
                break
            wheels[wheel, 0] = 0
            first -= wheels[wheel, 1] * wheels[wheel, 2]
