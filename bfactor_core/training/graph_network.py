"""The `graph` network. It is exported in stages, so that a huge structure can pass in pieces."""

from dataclasses import dataclass
from typing import Any

import keras
from keras import layers, ops

from bfactor_core.features import graph
from bfactor_core.features.neighbourhood import NEIGHBOURS
from bfactor_core.structure.chemistry import RESIDUE_NAMES, SLOTS
from bfactor_core.training.graph_examples import QUANTISED, STEPS_PER_UNIT, Capacity
from bfactor_core.training.layers import (
    Lookup,
    Norm,
    Tensor,
    Tensors,
    huber,
    pearson,
    rows,
    span_mean,
    swish,
)


@dataclass(frozen=True)
class Shape:
    atom: int = 48
    slot: int = 12
    residue: int = 64
    hidden: int = 128
    edge: int = 32
    value: int = 32
    heads: int = 6
    layers: int = 5
    dropout: float = 0.1


class Local(keras.Model):
    """Encodes each atom, residue and edge from its own features."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(name="local")
        self.shape = shape
        self.atom_kind = Lookup(graph.ATOM_KINDS, shape.atom)
        self.atom_in = layers.Dense(shape.atom, use_bias=False)
        self.atom_state = layers.Dense(shape.atom, "relu")
        self.atom_summary = layers.Dense(shape.slot)
        self.residue_type = Lookup(len(RESIDUE_NAMES), shape.hidden)
        self.residue_in = layers.Dense(shape.hidden, use_bias=False)
        self.residue_state = layers.Dense(shape.residue)
        self.edge_in = layers.Dense(shape.edge, "relu")

    def call(self, x: Tensors) -> Tensors:
        atom = self.atom_state(ops.relu(self.atom_in(x["atom"]) + self.atom_kind(x["atom_kind"])))
        summaries = ops.pad(self.atom_summary(atom), [[1, 0], [0, 0]])  # row 0 is a missing atom
        members = ops.reshape(rows(summaries, x["member"]), (-1, SLOTS * self.shape.slot))
        residue = self.residue_in(ops.concatenate([members, x["residue"]], axis=1))
        residue = swish(residue + self.residue_type(x["residue_type"]))
        return {
            "atom_state": atom,
            "residue_state": self.residue_state(residue),
            "edge_state": self.edge_in(ops.reshape(x["edge"], (-1, graph.EDGE_FEATURES))),
        }


class Exchange(layers.Layer):
    """Each residue hears its neighbours through several heads, each weighting edges its own way."""

    def __init__(self, shape: Shape, pools: bool) -> None:
        super().__init__()
        self.shape = shape
        self.norm = Norm()
        self.value = layers.Dense(shape.value)
        self.edge_weight = layers.Dense(shape.heads)
        self.chain_summary = layers.Dense(16, "tanh") if pools else None
        self.hidden = layers.Dense(shape.hidden)
        self.dropout = layers.Dropout(shape.dropout)
        self.update = layers.Dense(shape.residue, kernel_initializer="zeros")
        self.built = True  # it is never called whole, and each part builds itself

    def edge_weights(self, x: Tensors) -> Tensor:
        weights = self.edge_weight(x["edge_state"])
        weights = ops.reshape(weights, (-1, NEIGHBOURS, self.shape.heads))
        return ops.transpose(weights, (0, 2, 1)) * (0.25 * x["envelope"][:, None])

    def offer(self, state: Tensor) -> Tensors:
        """What a residue tells its neighbours, and perhaps its chain."""
        own = self.norm(state)
        offered = {"state": state, "own": own, "value": self.value(own)}
        return offered | ({"summary": self.chain_summary(own)} if self.chain_summary else {})

    def hear(self, weights: Tensor, x: Tensors, training: bool) -> Tensor:
        heard = ops.matmul(weights, rows(x["value"], x["neighbour"]))
        parts = [x["own"], ops.reshape(heard, (-1, self.shape.heads * self.shape.value))]
        parts += [x["chain_mean"]] if self.chain_summary else []
        hidden = swish(self.hidden(ops.concatenate(parts, axis=1)))
        return x["state"] + self.update(self.dropout(hidden, training=training))


class Coupled(keras.Model):
    """Passes messages between residues, then reads off each atom's log B, up to a constant."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(name="coupled")
        self.shape = shape
        self.chain_in = layers.Dense(shape.residue)
        self.exchanges = [Exchange(shape, pools=n % 2 == 1) for n in range(shape.layers)]
        self.norm = Norm()
        self.by_slot = layers.Dense(graph.ROW * shape.slot)
        self.shared = layers.Dense(shape.atom)
        self.atom_in = layers.Dense(shape.atom, use_bias=False)
        self.atom_hidden = layers.Dense(32, "relu")
        self.log_b = layers.Dense(
            1, kernel_initializer=keras.initializers.RandomNormal(0, 0.02), name="head"
        )
        self.error_hidden = layers.Dense(32, "relu")
        self.log_error = layers.Dense(1, kernel_initializer="zeros", name="error_head")

    def call(self, x: Tensors, training: bool = False) -> Tensors:
        x = x | self.begin(x)
        for number, exchange in enumerate(self.exchanges):
            if exchange.chain_summary:
                x["chain_mean"] = span_mean(x["summary"], x["chain_bounds"])
            x |= (out := self.step(number, x, training))
        return out

    def begin(self, x: Tensors) -> Tensors:
        weights = {f"weight_{n}": each.edge_weights(x) for n, each in enumerate(self.exchanges)}
        return weights | self.exchanges[0].offer(x["residue_state"] + self.chain_in(x["chain"]))

    def step(self, number: int, x: Tensors, training: bool = False) -> Tensors:
        """Apart from `value`, which has every residue's row, `x` may be a piece."""
        state = self.exchanges[number].hear(x[f"weight_{number}"], x, training)
        if number + 1 < len(self.exchanges):
            return self.exchanges[number + 1].offer(state)
        return self._read_off(self.norm(state), x)

    def _read_off(self, state: Tensor, x: Tensors) -> Tensors:
        own_slot = rows(ops.reshape(self.by_slot(state), (-1, self.shape.slot)), x["atom_place"])
        atom = self.atom_in(ops.concatenate([x["atom_state"], own_slot], axis=1))
        atom = ops.relu(atom + rows(self.shared(state), x["atom_residue"]))
        return {
            "state": state,
            "log_b": self.log_b(self.atom_hidden(atom))[:, 0],
            "log_error": self.log_error(self.error_hidden(state))[:, 0] - 2,
        }


class GraphNetwork(keras.Model):
    """Both stages with their loss, on the cached form of the features."""

    def __init__(self, shape: Shape, capacity: Capacity) -> None:
        super().__init__()
        self.local, self.coupled, self.capacity = Local(shape), Coupled(shape), capacity

    def call(self, batch: Tensors, training: bool = False) -> Tensors:
        x = dict(batch, atom_residue=batch["atom_place"] // graph.ROW)
        x |= {name: ops.cast(x[name], "float32") / STEPS_PER_UNIT for name in QUANTISED}
        x |= self.local(x)
        out = self.coupled(x, training=training)
        return self._score(x, out["log_b"], out["log_error"])

    def _score(self, x: Tensors, log_b: Tensor, log_error: Tensor) -> Tensors:
        """Per protein: Pearson of all atoms and of Cα, and the losses on log B and its error."""
        capacity, residue = self.capacity, x["atom_residue"]
        known = ops.cast(x["b"] > 0.5, "float32")
        ca = known * ops.cast(x["is_ca"], "float32")

        def by_residue(*columns: Tensor) -> Tensor:
            return ops.segment_sum(ops.stack(columns, axis=1), residue, capacity.residues)

        def by_protein(table: Tensor) -> list[Tensor]:
            sums = ops.segment_sum(table, x["protein"], capacity.proteins)
            return [sums[:, n] / ops.maximum(sums[:, 0], 1) for n in range(sums.shape[1])]

        log_true = ops.log(ops.maximum(x["b"], 0.5))
        present, *centres = by_protein(by_residue(known, known * log_b, known * log_true))
        centres = rows(rows(ops.stack(centres, axis=1), x["protein"]), residue)
        log_b, log_true = log_b - centres[:, 0], log_true - centres[:, 1]
        p, t = ops.exp(ops.minimum(log_b, 4)) - 1, ops.exp(log_true) - 1
        moments = (1.0, p, t, p * p, t * t, p * t)
        atoms = by_residue(*(known * m for m in (*moments, huber(log_b - log_true))))
        all_means, ca_means = by_protein(atoms), by_protein(by_residue(*(ca * m for m in moments)))

        counted = ops.minimum(atoms[:, 0], 1)
        sums = ops.maximum(atoms[:, 1:3] + atoms[:, :1], 1e-3)
        error = ops.stop_gradient(ops.abs(ops.log(sums[:, 0] / sums[:, 1])))
        surprise = counted * (error * ops.exp(-log_error) + log_error)
        return {
            "present": present,
            "all": pearson(*all_means[1:6]),
            "ca": pearson(*ca_means[1:]),
            "huber": all_means[6],
            "surprise": by_protein(ops.stack([counted, surprise], axis=1))[1],
        }

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        s = y_pred
        loss = 1 - 0.55 * s["all"] - 0.45 * s["ca"] + s["huber"] + 0.02 * s["surprise"]
        return ops.sum(loss * s["present"]) / ops.maximum(ops.sum(s["present"]), 1)
