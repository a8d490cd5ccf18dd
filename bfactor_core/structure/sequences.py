"""The sequence of each chain, and matching the residues of two sequences."""

import re
from functools import cache
from typing import NamedTuple

import gemmi
import numpy as np

from bfactor_core.structure.atoms import Array, Header, equal_runs
from bfactor_core.structure.chemistry import RESIDUE_LETTERS, residue_meaning
from bfactor_core.structure.protein import Protein

MAX_ALIGNED_CELLS = 200_000_000


class ChainSequence(NamedTuple):
    letters: str  # SEQRES where the input has it, or else the modelled residues
    residues: Array  # the chain's residues in the protein
    positions: Array  # where each of those is in `letters`
    complete: bool  # from SEQRES, so that the positions left over are unmodelled


def match_residues(first: str, second: str, breaks: Array) -> Array:
    """For each letter of `second`, its position in `first`, or -1.

    `breaks` marks the letters of `second` before which a gap costs nothing.
    """
    if first == second:
        return np.arange(len(second))
    positions = np.full(len(second), -1)
    if len(first) * len(second) > MAX_ALIGNED_CELLS:
        return positions
    opening = np.append(np.where(breaks, 0, -6), 0)
    opening[0] = 0
    scoring = gemmi.AlignmentScoring()
    scoring.match, scoring.mismatch, scoring.gapo, scoring.gape = 3, -2, -6, 0
    result = gemmi.align_string_sequences(list(first), list(second), opening.tolist(), scoring)
    at_first = at_second = 0
    for count, operation in re.findall(r"(\d+)(\D)", result.cigar_str()):
        size = int(count)
        if operation == "M":
            positions[at_second : at_second + size] = np.arange(at_first, at_first + size)
        at_first += size * (operation != "D")
        at_second += size * (operation != "I")
    return positions


def _modelled_chains(protein: Protein) -> list[tuple[Array, str]]:
    sequence = protein.sequence
    chains = equal_runs(protein.chain)
    return [(residues, sequence[residues[0] : residues[-1] + 1]) for residues in chains]


def pair_residues(first: Protein, second: Protein) -> Array:
    """For each residue of `first`, its counterpart in `second`, or -1.

    Chains pair off from the most alike down, and copies pair in their order.
    """
    ours, theirs = _modelled_chains(first), _modelled_chains(second)
    align = cache(_align_relatives)

    @cache
    def rank(letters: str, other: str) -> tuple[float, float]:
        pairs = align(letters, other).tolist()
        likeness = sum(letters[a] == other[b] for a, b in pairs) / len(pairs)
        return -round(likeness, 1), -round(np.log2(len(pairs)))

    candidates = [
        (rank(letters, other), i, j)
        for i, (_, letters) in enumerate(ours)
        for j, (_, other) in enumerate(theirs)
        if len(align(letters, other))
    ]
    partner, taken = np.full(len(first.chain), -1), set()
    for _, i, j in sorted(candidates):
        if j not in taken and (partner[ours[i][0]] < 0).all():
            taken.add(j)
            pairs = align(ours[i][1], theirs[j][1])
            partner[ours[i][0][pairs[:, 0]]] = theirs[j][0][pairs[:, 1]]
    return partner


def _align_relatives(first: str, second: str) -> Array:
    """(pairs, 2) aligned positions, or none if the two are no more alike than chance."""
    from biotite.sequence import ProteinSequence, align

    pairs = np.empty((0, 2), int)
    if len(first) * len(second) <= MAX_ALIGNED_CELLS // 10 and first != second:
        best = align.align_optimal(
            ProteinSequence(first),
            ProteinSequence(second),
            align.SubstitutionMatrix.std_protein_matrix(),
            gap_penalty=(-11, -1),
            terminal_penalty=False,
            max_number=1,
        )[0]
        if best.score >= min(1.2 * min(len(first), len(second)) + 15, 100):
            pairs = best.trace[(best.trace >= 0).all(axis=1)]
    return np.repeat(np.arange(len(first))[:, None], 2, axis=1) if first == second else pairs


def chain_sequences(protein: Protein, header: Header) -> list[ChainSequence]:
    stated = {
        "".join(RESIDUE_LETTERS[residue_meaning(name.split(",")[0])[1]] for name in names)
        for names in header.sequences.values()
    }
    chains = []
    for residues, seen in _modelled_chains(protein):
        chain = ChainSequence(seen, residues, np.arange(len(seen)), False)
        # Records are matched by content, because programs rename and reorder chains.
        words = {seen[start : start + 4] for start in range(0, min(len(seen), 200), 4)}
        fitting = [letters for letters in stated if len(letters) >= len(seen)]
        if fitting:
            best = max(fitting, key=lambda s: (sum(w in s for w in words), -len(s), s))
            positions = match_residues(best, seen, ~protein.linked[residues])
            same = sum(best[at] == letter for at, letter in zip(positions, seen, strict=True))
            if positions.min() >= 0 and same >= 0.9 * len(seen):
                chain = ChainSequence(best, residues, positions, True)
        chains.append(chain)
    return chains
