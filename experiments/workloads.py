"""Input files for the timings, as users would have them."""

from pathlib import Path

import numpy as np
import pandas as pd
from runs import load, tox21

import jaxsemi


def saved(table: pd.DataFrame, path: Path) -> Path:
    match path.suffix:
        case ".parquet":
            table.to_parquet(path)
        case ".xlsx":
            table.to_excel(path, index=False)
        case _:
            table.to_csv(path, index=False)
    return path


def labels_of(name: str) -> pd.DataFrame:
    """A tenth of a collection's labels."""
    graphs = load(name)
    return pd.DataFrame({"id": graphs.ids, "label": jaxsemi.hide_labels(graphs.labels, 0.1)})


def measured(name: str) -> pd.DataFrame:
    """ESOL or Tox21, with 300 labels in each column."""
    graphs = tox21() if name == "Tox21" else load(name)
    sheet = pd.DataFrame(graphs.label_table, columns=graphs.label_names)
    sheet = sheet.apply(lambda column: column.dropna().sample(300, random_state=0))
    return sheet.reindex(range(len(graphs))).assign(smiles=graphs.smiles)


def screened(count: int) -> pd.DataFrame:
    """Molecules of HIV, a tenth with their label. Beyond its 41,000 they repeat."""
    graphs = load("HIV")
    rows = np.resize(np.random.default_rng(0).permutation(len(graphs)), count)
    labels = jaxsemi.hide_labels(graphs.labels[rows], 0.1)
    return pd.DataFrame({"smiles": graphs.smiles[rows], "label": labels})


def payments(count: int, giant: int = 0) -> pd.DataFrame:
    """An edge table with amounts and direction, and perhaps one graph of `giant` nodes."""
    rng = np.random.default_rng(0)
    sizes = np.append(rng.integers(10, 40, count), [giant] * bool(giant)).astype(int)
    graph = np.repeat(np.arange(len(sizes)), 2 * sizes)
    hubs, others = rng.integers(sizes[graph] // 4), rng.integers(sizes[graph])
    inward = rng.random(len(graph)) < np.where(graph % 2, 0.7, 0.3)
    return pd.DataFrame(
        {
            "graph": graph,
            "source": np.where(inward, others, hubs),
            "target": np.where(inward, hubs, others),
            "amount": rng.lognormal(graph % 2 / 4).round(2),
            "label": np.where(graph < count // 10, np.where(graph % 2, "in", "out"), ""),
        }
    )


def generated(count: int, folder: Path) -> Path:
    """A TU set with random node labels, so that graphs neither repeat nor fold, and 1% labelled."""
    graphs = jaxsemi.minigc(count)
    folder.mkdir()
    edges = np.stack(graphs.adjacency.nonzero(), axis=1)
    columns = {
        "A": edges[edges[:, 0] < edges[:, 1]] + 1,
        "graph_indicator": graphs.graph_of_node + 1,
        "node_labels": np.random.default_rng(0).integers(0, 4, graphs.offsets[-1]),
    }
    for name, rows in columns.items():
        pd.DataFrame(rows).to_csv(folder / f"G_{name}.txt", header=False, index=False)
    labels = jaxsemi.hide_labels(graphs.labels, 0.01)
    (folder / "G_graph_labels.txt").write_text("".join(f"{label or ''}\n" for label in labels))
    return folder
