"""What a structure teaches about each of its sequences."""

from typing import NamedTuple

import numpy as np

from bfactor_core.features.sequence import CONTACT_BAND, VERSION
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.grid import count_near
from bfactor_core.structure.sequences import ChainSequence, chain_sequences
from bfactor_core.training.job import Item, Labelled, cached_arrays, load_labelled, map_items

CONTACT_DISTANCE = 8.0  # Å between Cβ atoms
MIN_LENGTH = 5
# Largest accessible area of each residue type in Å² (Tien et al. 2013, theoretical).
_MAX_AREA = np.array([
    129, 274, 195, 193, 167, 225, 223, 104, 224, 197, 201, 236, 224, 240, 159, 155, 172, 285, 263,
    174, 200,
])  # fmt: skip

# NaN marks what isn't known. Both B columns are logs about the chain's mean log.
LABELS = np.dtype([
    ("letter", "u1"), ("log_b", "f2", 2), ("secondary", "f2"), ("accessibility", "f2"),
    ("disorder", "f2"), ("crowding", "f2"), ("contacts", "u4"),
])  # fmt: skip


class Chain(NamedTuple):
    letters: str
    labels: Array  # of LABELS, one a letter


def labelled_chains(items: list[Item], threads: int) -> list[list[Chain]]:
    """The distinct sequences of each structure."""

    def chains_of(item: Item) -> list[Chain]:
        stored = cached_arrays(
            f"sequence-{VERSION}", item.digest, lambda: _label(load_labelled(item.source))
        )
        return [Chain(labels["letter"].tobytes().decode(), labels) for labels in stored.values()]

    return list(map_items(chains_of, items, threads, "labels"))


def _label(labelled: Labelled) -> dict[str, Array]:
    from bfactor_core.features import secondary

    _, header, protein, b = labelled
    copies: dict[str, list[ChainSequence]] = {}
    for chain in chain_sequences(protein, header):
        if len(chain.residues) >= MIN_LENGTH and chain.letters.count("X") < len(chain.letters) / 2:
            copies.setdefault(chain.letters, []).append(chain)
    b = np.maximum(b, 0.5)
    log_b = np.log(np.stack([b[protein.ca], protein.residue_mean(b)], axis=1))
    classes = [secondary.DSSP_CLASSES.index(letter) for letter in secondary.dssp_classes(protein)]
    exposure = secondary.accessible_area(protein) / _MAX_AREA[protein.residue_type]
    points, result = secondary.side_chain_points(protein), dict[str, Array]()
    for letters, chains in copies.items():
        best = max(chains, key=lambda chain: len(chain.residues))
        labels = np.zeros(len(letters), LABELS)
        labels["letter"] = list(letters.encode())
        centred = [log_b[c.residues] - log_b[c.residues, 1].mean() for c in chains]
        labels["log_b"] = _average(chains, centred)
        labels["secondary"] = _average([best], [np.array(classes)[best.residues]])
        labels["accessibility"] = _average(
            chains, [exposure[c.residues].clip(0, 1) for c in chains]
        )
        labels["disorder"] = np.isnan(labels["secondary"]) if best.complete else np.nan
        labels["crowding"] = _average([best], [_crowding(points, best.residues)])
        labels["contacts"] = _contacts(_average([best], [points[best.residues]]))
        result[f"chain{len(result)}"] = labels
    return result


def _average(chains: list[ChainSequence], values: list[Array]) -> Array:
    """Over the copies of a sequence, by position."""
    total = np.zeros((len(chains[0].letters), *values[0].shape[1:]))
    count = np.zeros_like(total)
    for chain, own in zip(chains, values, strict=True):
        total[chain.positions] += own
        count[chain.positions] += 1
    return total / np.where(count > 0, count, np.nan)


def _crowding(points: Array, residues: Array) -> Array:
    return count_near(points[residues], points, 13) / 40


def _contacts(points: Array) -> Array:
    """Bit k is set where a residue touches the one k + 1 further on."""
    bits = np.zeros(len(points), np.uint32)
    for step in range(1, min(CONTACT_BAND + 1, len(points))):
        touching = np.linalg.norm(points[step:] - points[:-step], axis=1) < CONTACT_DISTANCE
        bits[:-step] |= touching.astype(np.uint32) << np.uint32(step - 1)
    return bits
