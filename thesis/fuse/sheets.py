"""What a node knows of every action, kept from one visit to the next. It changes the speed, and never a result.

A sheet for each node would not fit in memory. A node keeps only the list of the iterations that passed through it,
and its sheet is rebuilt from the log: in a cache of fixed size for a busy node, in one spare sheet for the others.
Between two visits few features are scored, so only their entries are computed again.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.peaks import BLOCK, Marks, Peaks, blocks_of, mark_all, mark_block, mark_positions, marked
from thesis.compute.simd import aligned, load, padded, splat, store
from thesis.fuse.rave import GlobalRave, blend, stop_value
from thesis.fuse.tree import ITERATIONS, LOGGED, NEXT_SLOT, NONE, Tree

CACHE_BYTES = 1 << 25  # about 190 sheets at Arcene's 10,000 features
UNOPENED, _BARRED = 0, -1  # the place of an action that has no arm, and of one that may not get one
_BUSY = 8  # visits below which replaying them is always cheaper than a sheet of the node's own
_SPARE = 0  # the slot of the other nodes
_GONE = -2  # the owner of the spare sheet, after that node has moved to a slot of its own
_RIVALS = 4  # slots that are offered to a busy node in turn; it takes that of the least visited node
_OWNER, _THROUGH, _ARMS_SEEN, _LOG_SEEN = range(4)  # the entries of `Sheet.known`


class Sheet(NamedTuple):
    """Of one node, by action: the features, then the stopping feature."""

    total: np.ndarray  # the sums of l-RAVE
    trials: np.ndarray  # t'
    value: np.ndarray  # R, or UNSEEN
    place: np.ndarray  # among the node's arms, from 1; or UNOPENED
    written: Marks  # the blocks that the next owner must clear
    unopened: Peaks  # of the R of the unopened actions
    opened: Peaks  # of the arms' scores, in the arms' order
    known: np.ndarray  # the node; and the last pass, the number of arms and the length of the log that it has seen


class Sheets(NamedTuple):
    """The cache: the arrays of a sheet for each slot."""

    numbers: np.ndarray  # (slots, 3, actions)
    place: np.ndarray
    flags: np.ndarray  # (slots, 3, blocks) of the three sets of `Marks`
    listed: np.ndarray
    basis: np.ndarray
    waste: np.ndarray
    known: np.ndarray


def new_sheets(d: int, budget: int) -> Sheets:
    width = padded(d + 1)
    blocks = width // BLOCK
    sheet_bytes = 4 * (4 * width + 3 * padded(blocks) + 3 * (blocks + 2))  # of the four large arrays
    slots = max(2, budget // sheet_bytes)
    numbers, place = aligned(slots, 3, width, dtype=np.float32), aligned(slots, width)
    flags, listed = aligned(slots, 3, padded(blocks)), aligned(slots, 3, blocks + 2)
    basis, waste = np.zeros((slots, 2, 2), np.float32), np.zeros((slots, 2, 1), np.int64)
    return Sheets(numbers, place, flags, listed, basis, waste, np.full((slots, 4), NONE))


@compiled(forceinline=True)
def _sheet(sheets: Sheets, slot: int) -> Sheet:
    numbers, flags, listed = sheets.numbers[slot], sheets.flags[slot], sheets.listed[slot]
    unopened = Peaks(Marks(flags[1], listed[1]), sheets.basis[slot, 0], sheets.waste[slot, 0])
    opened = Peaks(Marks(flags[2], listed[2]), sheets.basis[slot, 1], sheets.waste[slot, 1])
    written = Marks(flags[0], listed[0])
    return Sheet(numbers[0], numbers[1], numbers[2], sheets.place[slot], written, unopened, opened, sheets.known[slot])


@compiled(forceinline=True)
def _held_slot(tree: Tree, sheets: Sheets, node: int) -> np.int64:
    """The slot that holds this node's sheet, or else the spare one."""
    slot = np.int64(tree.slot[node])  # from another cache, if the search was pickled
    return slot if slot < len(sheets.known) and sheets.known[slot, _OWNER] == node else np.int64(_SPARE)


@compiled(forceinline=True)
def _slot_for(tree: Tree, sheets: Sheets, node: int) -> np.int64:
    """A node gets a slot of its own once its passes have scored more features than a sheet has blocks."""
    slot, visits = _held_slot(tree, sheets, node), tree.visits[node]
    is_busy = visits >= _BUSY and visits * tree.used[LOGGED] >= sheets.listed.shape[2] * tree.used[ITERATIONS]
    if slot != _SPARE or not is_busy:
        return slot
    fewest = np.inf
    for turn in range(tree.used[NEXT_SLOT], tree.used[NEXT_SLOT] + _RIVALS):
        rival = 1 + turn % (len(sheets.known) - 1)
        owner = sheets.known[rival, _OWNER]
        its_visits = 0 if owner == NONE else tree.visits[owner]
        if its_visits < fewest:
            slot, fewest = np.int64(rival), its_visits
    tree.used[NEXT_SLOT] += _RIVALS + 1
    tree.slot[node] = slot
    if sheets.known[_SPARE, _OWNER] == node:
        sheets.known[_SPARE, _OWNER] = _GONE
    return slot


@compiled(forceinline=True)
def _clear(sheet: Sheet) -> None:
    """Make it the sheet of a node that has had no visit."""
    blocks = blocks_of(len(sheet.value))
    if sheet.known[_OWNER] == NONE:  # its memory has never been written
        for marks in (sheet.written, sheet.unopened.stale, sheet.opened.stale):
            marks.flags[:], marks.listed[0] = -1, 0
        mark_all(sheet.written, blocks)
        sheet.known[_LOG_SEEN] = 0
    for block in marked(sheet.written):
        store(sheet.total, block * BLOCK, splat(np.float32(0)))
        store(sheet.trials, block * BLOCK, splat(np.float32(0)))
        store(sheet.place, block * BLOCK, splat(np.int32(UNOPENED)))
        sheet.written.flags[np.uint64(block)] = -1
        mark_block(sheet.unopened.stale, block)
    sheet.opened.stale.flags[: blocks_of(sheet.known[_ARMS_SEEN])] = -1
    sheet.written.listed[0] = sheet.opened.stale.listed[0] = 0
    sheet.known[_THROUGH], sheet.known[_ARMS_SEEN] = NONE, 0


@compiled(forceinline=True)
def _set_place(sheet: Sheet, action: int, place: int) -> None:
    sheet.place[action] = place
    mark_block(sheet.written, action // BLOCK)
    mark_block(sheet.unopened.stale, action // BLOCK)


@compiled(forceinline=True)
def _replay(tree: Tree, sheet: Sheet, node: int) -> None:
    """Add to l-RAVE the node's passes that the sheet has not seen."""
    through = sheet.known[_THROUGH]
    entry = np.int64(tree.first_pass[node] if through == NONE else tree.pass_next[through])
    while entry != NONE:
        iteration = tree.pass_iteration[entry]
        reward = np.float32(tree.reward[iteration])
        scored = tree.log[tree.log_start[iteration] : tree.log_start[iteration + 1]]
        for f in scored:
            sheet.total[np.uint64(f)] += reward
            sheet.trials[np.uint64(f)] += np.float32(1)
        mark_positions(sheet.written, scored, blocks_of(len(sheet.value)))
        sheet.known[_THROUGH] = entry
        entry = np.int64(tree.pass_next[entry])


@compiled(forceinline=True)
def _mark_changes(tree: Tree, sheet: Sheet, node: int, stop: int) -> None:
    """Mark the arms that are new, and the actions whose g-RAVE has moved since the sheet was last read."""
    arms, stale_arms = tree.arm_count[node], sheet.opened.stale
    for i in range(sheet.known[_ARMS_SEEN], arms):
        _set_place(sheet, tree.action[tree.arm_start[node] + i], i + 1)
        mark_block(stale_arms, i // BLOCK)
    scored = tree.log[sheet.known[_LOG_SEEN] : tree.used[LOGGED]]
    sheet.known[_ARMS_SEEN], sheet.known[_LOG_SEEN] = arms, tree.used[LOGGED]
    mark_positions(sheet.unopened.stale, scored, blocks_of(len(sheet.value)))
    mark_block(sheet.unopened.stale, stop // BLOCK)
    if len(scored) > blocks_of(len(sheet.value)) or blocks_of(arms) <= 1:
        mark_all(stale_arms, blocks_of(arms))
        return
    for i in range(len(scored) + 1):
        place = sheet.place[np.uint64(scored[i] if i < len(scored) else stop)]
        if place > 0:
            mark_block(stale_arms, (place - 1) // BLOCK)


@compiled(forceinline=True)
def sheet_of(tree: Tree, g_rave: GlobalRave, sheets: Sheets, node: int, subset: np.ndarray, c_prime: float) -> Sheet:
    """The node's sheet, with every R up to date, and with the peaks that have changed marked as stale."""
    sheet, stop = _sheet(sheets, _slot_for(tree, sheets, node)), len(g_rave.total)
    is_new = sheet.known[_OWNER] != node
    if is_new:
        _clear(sheet)
        sheet.known[_OWNER] = node
        for feature in subset:
            _set_place(sheet, feature, _BARRED)
        if len(subset) == 0:  # which may not stop
            _set_place(sheet, stop, _BARRED)
    _replay(tree, sheet, node)
    if is_new:
        for block in marked(sheet.written):
            mark_block(sheet.unopened.stale, block)
    _mark_changes(tree, sheet, node, stop)
    for block in marked(sheet.unopened.stale):
        at = block * BLOCK
        store(sheet.value, at, blend(load(sheet.total, at), load(sheet.trials, at), load(g_rave.mean, at), c_prime))
    sheet.value[stop] = stop_value(g_rave, len(subset))
    return sheet


@compiled(forceinline=True)
def note_trial(tree: Tree, sheets: Sheets, node: int, arm: int) -> None:
    """An arm's mean and variance have changed."""
    sheet, place = _sheet(sheets, _held_slot(tree, sheets, node)), arm - tree.arm_start[node]
    if sheet.known[_OWNER] == node and 0 <= place < sheet.known[_ARMS_SEEN]:
        mark_block(sheet.opened.stale, place // BLOCK)
