"""The report in a real browser."""

import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from jaxsemi import GraphClassifier, as_graphset
from tests.samples import first, molecules, trees

api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs the system's Chromium")

MARKUP = '</script><img src=x onerror="document.title=1">{{ 1 }}'


@pytest.fixture(scope="module")
def browser():
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    smiles = molecules(120)
    graphs = replace(
        as_graphset(smiles), ids=np.array([f"{MARKUP}{i}" for i in range(120)], object)
    )
    y = first([MARKUP if "Cl" in s else "plain" for s in smiles], 60)
    return GraphClassifier().fit(graphs, y).report(tmp_path_factory.mktemp("page") / "report.html")


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request", lambda request: trouble.extend([request.url] * ("report" not in request.url))
    )
    yield page
    page.close()
    assert not trouble


def cells(page, column):
    return page.locator(f".rows td:nth-child({column})").all_inner_texts()


def test_markup_stays_text_and_the_page_fits_a_phone(page, report):
    page.goto(report.as_uri())
    assert cells(page, 1)[0] == f"{MARKUP}0" and MARKUP in cells(page, 2)
    assert page.locator("img").count() == 0 and page.title().startswith("jaxsemi")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("[data-show=suggested] svg").count() == 8


def test_rows_are_searched_filtered_and_sorted(page, report):
    page.goto(report.as_uri())
    page.get_by_label("Class").select_option("plain")
    page.get_by_label("Least confidence").fill("80")
    page.get_by_role("button", name="confidence").press("Enter")
    sure = [float(text[:-1]) for text in cells(page, 3)]
    assert set(cells(page, 2)) == {"plain"} and sure == sorted(sure) and sure[0] >= 80
    page.get_by_label("Search").fill("no such thing")
    assert page.locator("output").inner_text() == "0 of 120 rows"


def test_a_row_opens_by_keyboard_beside_its_nearest_labels(page, report):
    page.goto(report.as_uri())
    page.locator(".rows td button").last.press("Enter")
    assert page.locator("dialog[open] svg").count() == 4
    assert page.locator("dialog [style*='--for']").count() > 0
    page.keyboard.press("Escape")
    assert page.locator("dialog[open]").count() == 0


def test_directions_and_weights_are_drawn(page, tmp_path):
    graphs = [nx.DiGraph() for _ in range(60)]
    for i, (graph, tree) in enumerate(zip(graphs, trees(60), strict=True)):
        graph.add_weighted_edges_from((*edge[:: 1 - i % 2 * 2], edge[1]) for edge in tree)
    model = GraphClassifier().fit(graphs, first(np.arange(60) % 2, 30))
    page.goto(model.report(tmp_path / "report.html").as_uri())
    links = page.locator("[data-show=suggested] svg").first.locator(".arrow").all()
    assert len({link.get_attribute("stroke-width") for link in links}) > 5
    assert all("NaN" not in link.get_attribute("d") for link in links)
