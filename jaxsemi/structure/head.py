"""From features to the outputs for one target: a Gaussian process, a forest, and their link."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from jaxsemi.records import stored
from jaxsemi.structure.block import Features, row_count, take
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.coverage import Coverage
from jaxsemi.structure.forest import Forest
from jaxsemi.structure.process import LANDMARKS, LeftOut, Process, Scores
from jaxsemi.structure.sample import Sample
from jaxsemi.structure.selection import SELECTED, Choice, Selection, choose_kernel
from jaxsemi.targets.columns import Kind, Target
from jaxsemi.targets.measurements import Measurements

TUNING_LABELS = 800  # the kernel weights have settled by then, and their cost is cubic
IMPUTATIONS = 3  # rounds in which bounds become values
FOREST_LABELS, FOREST_OUTPUTS = 10, 50  # at least and at most; its size grows with the outputs
SHARES = np.linspace(0, 1, 11)  # that the forest may have in the scores
USUAL_SHARE, SHARE_WIDTH = 0.4, 0.2  # of their normal prior


class Fitting(NamedTuple):
    """What fitting a head found out about the collection. No graph's own label had a say."""

    sample: Sample
    scores: Scores
    deviations: np.ndarray
    trust: np.ndarray  # below 1 where a graph is far from the labelled ones
    outputs: np.ndarray = np.empty(0)

    @property
    def unfamiliar(self) -> np.ndarray:
        return self.trust < 1


@stored("structure_head", "target selection process forest forest_share link coverage")
class Head(NamedTuple):
    kind: Kind
    selection: Selection
    process: Process
    forest: Forest | None
    share: float  # of the forest
    link: Any
    coverage: Coverage | None

    @classmethod
    def fit(
        cls, collection: Collection, target: Target, sample: Sample | None = None
    ) -> tuple[Self, Fitting]:
        kind, sample = target.kind, sample or Sample.of(collection, target)
        trust, shares = np.ones(len(target.known)), np.abs(kind.answers(sample.values)).mean(0)
        if coverage := Coverage.fit(collection, sample, shares):
            trust = coverage.trust(collection.features)
            sample = sample.matched(collection, sample.pool[trust[sample.pool] == 1])
        few = np.flatnonzero(apart := sample.apart)[:TUNING_LABELS]
        tuning = take(collection.features, sample.rows[few])
        choice = choose_kernel(
            collection.blocks, collection.given, tuning, kind, sample.values[few]
        )
        labelled = choice.selection.added_to(take(collection.features, sample.rows))
        process, (left_out, deviations), regressand = _process(labelled, sample, kind, choice)
        forest, share = None, 0.0
        if apart.sum() >= FOREST_LABELS and kind.width <= FOREST_OUTPUTS:
            used = apart & (apart.cumsum() <= LANDMARKS)
            forest, blind = Forest.fit(
                choice.selection.blocks, labelled, regressand, used, sample.near
            )
            changes = np.nan_to_num(blind - left_out)
            losses = [kind.loss((left_out + s * changes)[few], sample.values[few]) for s in SHARES]
            share = float(
                softmax(-np.array(losses) - ((SHARES - USUAL_SHARE) / SHARE_WIDTH) ** 2 / 2)
                @ SHARES
            )
            left_out = left_out + share * changes
        self = cls(kind, choice.selection, process, forest, share, None, coverage)

        scores, spreads = self.scores(collection.features)
        if process.whitener is not None:  # labels that it does not know of show the usual deviation
            first, usual = len(process.whitener), spreads[sample.rows]
            if len(usual) > first:
                deviations = np.append(
                    np.median(usual[first:]) * deviations[:first] / np.median(deviations),
                    usual[first:],
                )
        place = sample.place[known := sample.place >= 0]
        scores[known], spreads[known] = left_out[place], deviations[place]
        return self.linked(Fitting(sample, scores, spreads, trust))

    def linked(self, fitting: Fitting) -> tuple[Self, Fitting]:
        """With the link that suits these scores, and their outputs. Copies count once."""
        sample, scores, deviations, trust, _ = fitting
        # Scores far from the labels would pass for a shift in the class shares.
        rows, count = np.append(sample.rows, sample.pool[trust[sample.pool] == 1]), len(sample.rows)
        values = np.zeros((len(rows), *sample.values.shape[1:]), sample.values.dtype)
        values[:count] = sample.values
        link, of_rows = self.kind.link(
            scores[rows], deviations[rows], values, np.arange(len(rows)) < count
        )
        outputs = (self := self._replace(link=link)).outputs(scores, deviations, trust)
        outputs[sample.place >= 0] = of_rows[sample.place[sample.place >= 0]]
        return self, fitting._replace(outputs=outputs)

    def scores(self, features: Features) -> tuple[Scores, np.ndarray]:
        """With the standard deviations around them."""
        scores, deviations = self.process.predict(self.selection.added_to(features))
        if self.forest:
            scores += self.share * (self.forest(features) - scores)
        return scores, deviations

    def trust(self, features: Features) -> np.ndarray:
        return self.coverage.trust(features) if self.coverage else np.ones(row_count(features))

    def outputs(self, scores: Scores, deviations: np.ndarray, trust: np.ndarray) -> np.ndarray:
        outputs = self.link(scores, deviations)
        return (
            self.kind.damped(outputs, trust, self.coverage.fallback) if self.coverage else outputs
        )

    def parts(self, features: Features, aims: Scores) -> Iterator[tuple[str, Any]]:
        """By block, what each column adds to each graph's aim @ scores. A block may recur."""
        widths = [features[name].shape[1] for name in self.selection.blocks]
        dense = np.zeros((len(aims), sum(widths)))
        for name, parts in self.process.parts(
            self.selection.added_to(features), (1 - self.share) * aims
        ):
            if name == SELECTED.block:
                np.add.at(dense.T, self.selection.columns, parts.T)
            else:
                yield name, parts
        if self.forest:
            dense += self.forest.parts(features, self.share * aims)
        yield from zip(self.selection.blocks, np.hsplit(dense, np.cumsum(widths)[:-1]), strict=True)


def _process(
    labelled: Features, sample: Sample, kind: Kind, choice: Choice
) -> tuple[Process, LeftOut, Scores]:
    """The process, and what it was fitted to, in which bounds have become values."""
    kernel, regressand = (choice.terms, kind.noise[1] * choice.noise), sample.regressand
    process, left_out = Process.fit(labelled, regressand, *kernel, sample.near)
    for _ in range(IMPUTATIONS):
        errors = (regressand - left_out.scores)[:, 0] / left_out.deviations
        filled = kind.imputed(
            sample.values, left_out.scores, left_out.deviations * (errors.std() + 1e-6)
        )
        if filled is None:
            break
        process, left_out = Process.fit(labelled, regressand := filled, *kernel, sample.near)
    return (
        process.with_deviations() if isinstance(kind, Measurements) else process,
        left_out,
        regressand,
    )
