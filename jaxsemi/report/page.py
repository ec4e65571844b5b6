"""One self-contained page on what a fit found out."""

from collections import Counter
from functools import partial
from pathlib import Path

import jinja2

from jaxsemi.diagnostics.findings import LEAVE_ONE_OUT, WITHOUT_UNLABELLED, Findings
from jaxsemi.files import atomic
from jaxsemi.methods.model import Model
from jaxsemi.report import charts, classes
from jaxsemi.report.drawings import draw


def write_report(path: Path, model: Model, found: Findings, skipped: Counter[str]) -> None:
    """The same findings give the same bytes."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": "{:.1%}".format, "grouped": "{:,}".format}
    templates.globals |= {"zip": zip, "charts": charts}
    crossed = [name for name in found.estimates if name not in (LEAVE_ONE_OUT, WITHOUT_UNLABELLED)]
    page = templates.get_template("page.html").render(
        model=model,
        found=found,
        headline=crossed[0] if crossed else LEAVE_ONE_OUT,
        cross_validated=bool(crossed),
        tally=classes.count_classes(found),
        collapsed=classes.collapsed_classes(found),
        skipped=skipped,
        draw=partial(draw, found.graphs),
    )
    with atomic(path) as temporary:
        temporary.write_bytes(page.encode())
