"""What a saved model and a function have in common: each can be asked about any row."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import Place, input_error
from imbgate.core.progress import Progress
from imbgate.core.table import Table
from imbgate.core.wording import listing, quoted
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import MethodScores, ModelFacts, ScoredData
from imbgate.methods.registry import AS_SHIPPED
from imbgate.models.fitted import Fitted, predict
from imbgate.models.frames import PANDAS_BLANKS, Frames
from imbgate.models.predictor import Answers, NoAnswer, Predictor
from imbgate.models.sources.source import ModelSource
from imbgate.models.spellings import with_known_spellings
from imbgate.models.threshold_rule import apply_threshold_rule


class FinishedSource(ModelSource):
    # A subclass sets these before `score`.
    _model: Fitted
    _frames: Frames
    _all_tables: Batches[Table]

    @abstractmethod
    def _facts(self, data: LabelledData) -> ModelFacts: ...

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        model, features, rule = self._model, data.roles.features, self.plan.threshold

        def own_output(table: Table) -> Output:
            return predict({AS_SHIPPED: model}, table.select(features))[AS_SHIPPED]

        with self._asking(data):
            outputs = self._answers(features).map(model.output_of).cache()
            rows = data.rows.beside(
                outputs, lambda batch, output: batch.with_output(output.take(batch.table.index))
            )
            scores = apply_threshold_rule(
                MethodScores(rows, model.scale), data, self.plan, lambda: model.own_threshold(rows)
            )

        threshold = None if rule.kind == "own" else scores.thresholds[0]
        if rule.point:  # only to draw
            threshold = min(
                scores.rows.collect(lambda batch: batch.scores[batch.flagged].min(initial=np.inf))
            )

        def gated_output(table: Table) -> dict[str, Output]:
            output = own_output(table)
            return {
                AS_SHIPPED: output if threshold is None else Output(output.scores, output.scores >= threshold)
            }

        def rescore(other: LabelledData) -> MethodScores:
            again = other.rows.map(lambda batch: batch.with_output(own_output(batch.table))).cache()
            scores = apply_threshold_rule(MethodScores(again, model.scale), other, self.plan, lambda: None)
            return scores.map(Rows.judged)

        notes = []
        if rule.kind == "tuned":
            notes.append(
                "The threshold was tuned on rows that the model may have been fitted on, so it may be poor."
            )
        return ScoredData(
            replace(data, rows=rows),
            self._facts(data),
            methods={AS_SHIPPED: scores.map(Rows.judged)},
            # It has probably seen its training rows, so its scores on them promise too much.
            training_scores=lambda method: None,
            predict=gated_output,
            rescore=rescore,
            notes=notes,
        )

    @property
    def _place(self) -> Place:
        return self.plan.at("model", self.plan.model.key or "")

    @property
    def _blanks(self) -> frozenset[str]:
        return PANDAS_BLANKS if self._dataset.first.is_all_text else frozenset()

    def _respell(self, predictor: Predictor, only_text: Sequence[str] = ()) -> list[str]:
        """Give the model its own spelling of each category. Returns notes."""
        before = self._frames.columns
        self._frames = with_known_spellings(self._frames, self._all_tables.first(), predictor, only_text)
        names = [quoted(name) for name, column in self._frames.columns.items() if column != before[name]]
        return [f"The model knows {listing(names)} in another spelling, and was given that."] if names else []

    @contextmanager
    def _asking(self, data: LabelledData) -> Iterator[None]:
        with self._frames.explaining_crashes(data.roles):
            try:
                yield
            except NoAnswer as error:
                raise input_error(self._place, error.cause, error.remedy) from None

    def _answers(self, features: list[str]) -> Batches[Answers]:
        """Gates that give one model the same rows ask it once, whatever class each is about."""
        tables, frames, model = self._all_tables, self._frames, self._model
        known: list[tuple[Batches[Table], Frames, Batches[Answers]]] = self.shared.once(
            id(model.predictor), list
        )
        for their_tables, their_frames, answers in known:
            if their_tables is tables and list(their_frames.columns.items()) == list(frames.columns.items()):
                return answers
        known.append(
            (tables, frames, tables.map(lambda table: model.answers_for(table.select(features))).cache())
        )
        return known[-1][-1]
