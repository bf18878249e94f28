"""Saving a run of inside-outside after each update, and taking it up again."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass, field

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, blaming, path_name, read_bytes, write_saved
from pcfgrs.errors import InputError
from pcfgrs.learn.corpus import Corpus


@dataclass
class TrainingState:
    """The current rule probabilities, and the log-likelihoods of all the earlier ones."""

    estimate: _core.Estimate
    loglik: list[float] = field(default_factory=list)
    held_out: list[float] = field(default_factory=list)


class Checkpoint:
    """The file in which one run is saved.

    It holds a digest of the run's inputs, so that the file of another run is neither resumed nor
    overwritten.
    """

    def __init__(
        self, path: StrPath, grammar: _core.Grammar, corpora: list[Corpus], smoothing: float
    ) -> None:
        self._path = path_name(path)
        # The digest is of the rules, since the bytes of a saved grammar may change between
        # releases.
        words = [word for word, _ in grammar.words()]
        inputs = [grammar.start, grammar.rules(grammar.symbols(), words), smoothing]
        digest = hashlib.sha256(json.dumps(inputs).encode())
        for corpus in corpora:
            digest.update(json.dumps(corpus.sentences).encode())
        self._digest = digest.hexdigest()

    def resume(self, start: TrainingState, iterations: int, has_held_out: bool) -> TrainingState:
        """The saved run; if there is none, ``start``."""
        if not os.path.exists(self._path):
            return start
        with blaming(self._path):
            digest, probs, loglik, held_out = _core.read_checkpoint(read_bytes(self._path))
            if digest != self._digest or len(held_out) != len(loglik) * has_held_out:
                raise InputError(
                    "this checkpoint is of a run with another grammar, other sentences or other "
                    "smoothing; remove it, or name another file"
                )
            if len(loglik) > iterations:
                raise InputError(
                    f"this checkpoint is already at update {len(loglik)}; ask for that many or more"
                )
            return TrainingState(start.estimate.with_probs(probs), loglik, held_out)

    def save(self, run: TrainingState) -> None:
        """Replace the file, atomically."""
        write_saved(self._path, run.estimate.checkpoint(self._digest, run.loglik, run.held_out))
