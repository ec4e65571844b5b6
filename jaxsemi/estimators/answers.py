"""All that the command line reports, as DataFrames that keep the user's ids or index."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxsemi.data.graphset import GraphSet
from jaxsemi.diagnostics import explanations, tables
from jaxsemi.diagnostics.findings import Findings
from jaxsemi.diagnostics.suggestions import label_next
from jaxsemi.errors import InputError
from jaxsemi.estimators.base import Estimator
from jaxsemi.methods.model import report_unusable
from jaxsemi.training.settings import number


class NeedsTrainingData(InputError, AttributeError):
    """Asked of a loaded model, for what its file does not hold."""


class Answers(Estimator):
    """Where there are several label columns, `column` names one; the default is the first."""

    _found: list[Findings]
    _graphs: GraphSet

    @property
    def estimate_(self) -> pd.DataFrame:
        """Out-of-sample scores with their 90% intervals, a row for each metric."""
        if not (estimates := self._model.estimates):
            raise NeedsTrainingData(
                "This model's file holds no estimate. See its run.json, or fit again."
            )
        columns, rows = self._model.columns, dict[tuple[str, str], Any]()
        for column, (name, estimate) in zip(columns, estimates.items(), strict=False):
            source = {"source": name.removeprefix(f"{column}: ")}
            rows |= {(column, metric): interval | source for metric, interval in estimate.items()}
        frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["column", "metric"])
        return frame if len(columns) > 1 else frame.droplevel("column")

    @property
    def suspects_(self) -> pd.DataFrame:
        """The labels that look wrong, with the chance of that, the most doubtful first."""
        rows, columns = tables.suspects(found := self._findings("suspects_"))
        return _frame(columns, found[0].task.graphs, rows)

    def suggest(self, count: int = 50, find: Any = None) -> pd.DataFrame:
        """What to label next: to teach the model most, or to `find` a class, "high" or "low"."""
        rows = label_next(found := self._findings("suggest"), number("count", count), find)
        return _frame(tables.label_next(found, rows), found[0].task.graphs, rows)

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """The table that `jaxsemi predict` writes, with confidences or intervals."""
        said = self._predict(graphs := self._read(X))
        return _frame(tables.predictions(self._model, graphs, said), graphs)

    def unfamiliar(self, X: Any) -> pd.DataFrame:
        """Which graphs are unlike those that the model learnt from."""
        if (marks := self._predict(graphs := self._read(X)).unfamiliar) is None:
            raise InputError("Only three-view and structure models know what is unfamiliar.")
        return _frame({"id": graphs.ids, "unfamiliar": marks}, graphs)

    def explain(self, X: Any, per: str = "node") -> pd.DataFrame:
        """Each node's contribution or, `per="graph"`, the scores and their remainders."""
        if per not in ("node", "graph"):
            raise InputError(f'per must be "node" or "graph", not {per!r}.')
        model, (given, graphs) = self._model, self._usable(X)
        found = explanations.explain(model, graphs)
        if per == "graph":
            return _frame(tables.totals(model, given, found), given)
        columns = tables.contributions(model, graphs, found) | {
            "id": given.ids[graphs.graph_of_node]
        }
        return _frame(columns, given, graphs.graph_of_node)

    def nearest(self, X: Any, count: int = 3, column: str | None = None) -> pd.DataFrame:
        """The labelled graphs that are most like each graph, with their labels and similarities."""
        found, (given, graphs) = self._column("nearest", column), self._usable(X)
        features = found.task.structure.model.features(graphs)
        rows, values = explanations.nearest(found, features, number("count", count))
        asking, labelled = np.arange(len(given)).repeat(rows.shape[1]), found.task.graphs
        names = labelled.ids if labelled.index is None else labelled.index
        labels = found.target.kind.spelled(found.target.values[rows.ravel()])
        columns = {"neighbour": names[rows.ravel()], "label": labels, "similarity": values.ravel()}
        return _frame({"id": given.ids[asking]} | columns, given, asking)

    def substructures(self, count: int = 10, column: str | None = None) -> pd.DataFrame:
        """Those that most raise and lower the score. There are none without skill."""
        found = self._column("substructures", column)
        listed = explanations.substructures(found, self._model, number("count", count))
        frame, graphs = (
            pd.DataFrame(listed, columns=explanations.Substructure._fields),
            found.task.graphs,
        )
        rows, nodes = frame.pop("graph").to_numpy(int), frame.pop("node").to_numpy(int)
        return frame.assign(
            example=graphs.ids[rows],
            node=explanations.node_ids(graphs)[graphs.offsets[rows] + nodes],
        )

    def report(self, path: str | os.PathLike[str], suggestions: int = 50, find: Any = None) -> Path:
        """Write the page that `jaxsemi fit` writes."""
        from jaxsemi.report.page import write_report

        rows = label_next(found := self._findings("report"), suggestions, find)
        write_report(Path(path), self._model, found, self._graphs, rows, find)
        return Path(path)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _repr_html_(self) -> str:
        """A notebook shows the estimate."""
        from html import escape

        text = f"<p><code>{escape(repr(self))}</code></p>"
        for one in getattr(self, "_found", []):
            text += "".join(f"<p><b>{escape(note)}</b></p>" for note in one.warnings)
        return text + (self.estimate_.round(3).to_html() if hasattr(self, "estimate_") else "")

    def _findings(self, what: str) -> list[Findings]:
        if self._model and not hasattr(self, "_found"):
            raise NeedsTrainingData(
                f"{what} needs the training graphs and their labels, which a model file does not "
                "hold. Fit again, or see the folder that `jaxsemi fit` wrote."
            )
        return self._found

    def _column(self, what: str, name: str | None) -> Findings:
        if name is not None and name not in self._model.columns:
            raise InputError(
                f"There is no column {name!r}. Choose from {', '.join(self._model.columns)}."
            )
        return self._findings(what)[0 if name is None else self._model.columns.index(name)]

    def _usable(self, X: Any) -> tuple[GraphSet, GraphSet]:
        """As they were given, and as the model sees them."""
        report_unusable((graphs := self._read(X)).unusable)
        if not graphs.usable.any():
            raise InputError("None of these graphs can be read.")
        return graphs[graphs.usable], self._model.conformed(graphs)


def _frame(columns: tables.Columns, graphs: GraphSet, rows: Any = slice(None)) -> pd.DataFrame:
    return pd.DataFrame(columns, None if graphs.index is None else graphs.index[rows])
