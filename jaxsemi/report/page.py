"""One self-contained page on what a fit found out."""

import json
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.diagnostics.findings import Findings, notices
from jaxsemi.files import atomic
from jaxsemi.methods.model import Model
from jaxsemi.report import charts, classes
from jaxsemi.report.rows import column_data


def write_report(
    path: Path,
    model: Model,
    found: list[Findings],
    given: GraphSet,
    suggested: np.ndarray,
    find: Any = None,
) -> None:
    """`given` are the graphs as they were read. The same findings give the same bytes."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": "{:.1%}".format, "grouped": "{:,}".format}
    templates.globals |= {"zip": zip, "charts": charts, "classes": classes}
    templates.policies["json.dumps_function"] = _compact
    page = templates.get_template("page.html").render(
        model=model,
        columns=found,
        data=[column_data(one, model, suggested) for one in found],
        notices=notices(found),
        given=given,
        suggested=suggested,
        find=find,
    )
    with atomic(path) as temporary:
        temporary.write_bytes(page.encode())


def _compact(value: Any, **options: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist())
