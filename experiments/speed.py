"""Every figure of docs/performance.md. Run it on an idle machine.

epochs    seconds per epoch of `paper`, beside PyTorch Geometric (the `speed` extra)
commands  whole commands, on small and large inputs
scale     `fit` on ever larger collections
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from runs import ASSAYS, load, tox21

import jaxsemi

SETS = ["NCI1", "DBLP_v1", "DD", "COLLAB", "REDDIT-MULTI-12K-sample"]


def show(**row: object) -> None:
    print(
        json.dumps({k: round(v, 3) if isinstance(v, float) else v for k, v in row.items()}),
        flush=True,
    )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def epochs(args: argparse.Namespace) -> None:
    """Each side's fastest epoch, as the peer reports it."""
    for name in args.datasets:
        graphs, ends = load(name), []
        jaxsemi.evaluate(
            graphs,
            methods="paper",
            seeds=args.seeds,
            epochs=args.epochs,
            num_pre=1,
            verbose=lambda done, total, ends=ends: ends.append((done, time.perf_counter())),
        )
        passes, spent = np.diff(ends, axis=0).T
        times = spent / passes * ends[-1][0] / (args.epochs + 1)  # seeds may take turns
        script = Path(__file__).with_name("pyg_epoch.py")
        peer = subprocess.check_output(
            [args.peer_python, args.peer or script, name, "--device", args.device]
        )
        pyg = json.loads(peer)["epoch_s"]
        show(
            dataset=name,
            fastest=times.min(),
            median=np.median(times),
            pyg=pyg,
            speed_up=pyg * args.seeds / times.min(),
        )


def run(name: str, *words: object, python: bool = False, repeats: int = 1) -> None:
    """The median time of a new process, and its peak memory, which starts at this script's."""
    command = [sys.executable, *(["-c"] if python else ["-m", "jaxsemi"]), *map(str, words)]
    peaks = []

    def once() -> None:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Failed: {command}")
        peaks.append(usage.ru_maxrss / 1e6)

    median = np.median([seconds(once) for _ in range(repeats)])
    show(command=name, seconds=median, gigabytes=max(peaks))


def labels_file(graphs: jaxsemi.GraphSet, path: Path) -> Path:
    pairs = zip(graphs.ids, jaxsemi.hide_labels(graphs.labels, 0.1), strict=True)
    path.write_text("id,label\n" + "".join(f"{name},{label or ''}\n" for name, label in pairs))
    return path


def write_sheets(folder: Path) -> None:
    """With 300 labels in each column."""
    for name, graphs in ("ESOL", load("ESOL")), ("Tox21", tox21()):
        sheet = pd.DataFrame(graphs.label_table, columns=graphs.label_names)
        sheet = sheet.apply(lambda column: column.dropna().sample(300, random_state=0))
        sheet.reindex(range(len(graphs))).assign(smiles=graphs.smiles).to_csv(
            folder / f"{name}.csv", index=False
        )


def commands(args: argparse.Namespace, folder: Path) -> None:
    run("--help", "--help", repeats=9)
    run("evaluate MiniGC --seeds 1", "evaluate", "MiniGC", "--seeds", 1)
    run("read COLLAB", "import jaxsemi; jaxsemi.load('COLLAB')", python=True)
    for name in ("NCI1", "BBBP"):
        labels = labels_file(load(name), folder / f"{name}.csv")
        run(f"fit {name}", "fit", name, "--labels", labels, "--out", folder / name)
    run("explain BBBP", "explain", folder / "BBBP", "BBBP", "--out", folder / "why.csv")
    columns = [word for assay in ASSAYS for word in ("--label-column", assay)]
    write_sheets(folder)
    run(
        "fit ESOL, 300 labels, --find",
        "fit",
        folder / "ESOL.csv",
        "--find",
        "high",
        "--out",
        folder / "a",
    )
    run("fit Tox21, 12 x 300 labels", "fit", folder / "Tox21.csv", *columns, "--out", folder / "b")
    run(
        "fit BZR_MD, with distances",
        "fit",
        "BZR_MD",
        "--method",
        "structure",
        "--out",
        folder / "c",
    )
    (one := folder / "one.csv").write_text("smiles\nCC(=O)Oc1ccccc1C(=O)O\n")
    for name, data in {"one, cold": one, "one, warm": one, "BBBP": "BBBP", "HIV": "HIV"}.items():
        words = "predict", folder / "BBBP", data, "--out", folder / f"{name}.out.csv"
        run(f"predict {name}", *words, repeats=5 if "warm" in name else 1)

    model, graphs = jaxsemi.GraphClassifier.load(folder / "NCI1"), load("NCI109")
    for method in (model.predict, model.transform):
        for some in (graphs[:1], graphs):
            times = [seconds(lambda call=method, some=some: call(some)) for _ in range(2)]
            show(call=method.__name__, graphs=len(some), first=times[0], again=times[1])


def scale(args: argparse.Namespace, folder: Path) -> None:
    hiv = jaxsemi.load("HIV", label_column="HIV_active")
    for step in (10, 1):
        data = folder / f"hiv-{step}.csv"
        rows = zip(hiv.smiles[::step], jaxsemi.hide_labels(hiv.labels[::step], 0.1), strict=True)
        data.write_text("smiles,label\n" + "".join(f"{s},{label or ''}\n" for s, label in rows))
        run(f"fit {len(hiv.ids[::step])} of HIV", "fit", data, "--out", folder / data.stem)
    for count in args.generated:
        data = folder / f"generated-{count}"
        write_tu(jaxsemi.minigc(count), data)
        run(f"fit {count} generated", "fit", data, "--out", folder / f"run-{count}")


def write_tu(graphs: jaxsemi.GraphSet, folder: Path) -> None:
    """With random node labels, so that graphs neither repeat nor fold, and 1% of class labels."""
    folder.mkdir()
    edges = np.stack(graphs.adjacency.nonzero(), axis=1)
    columns = {
        "A": [f"{i}, {j}" for i, j in (edges[edges[:, 0] < edges[:, 1]] + 1).tolist()],
        "graph_indicator": graphs.graph_of_node + 1,
        "node_labels": np.random.default_rng(0).integers(0, 4, graphs.offsets[-1]),
        "graph_labels": [label or "" for label in jaxsemi.hide_labels(graphs.labels, 0.01)],
    }
    for name, lines in columns.items():
        (folder / f"G_{name}.txt").write_text("".join(f"{line}\n" for line in lines))


flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
flags.add_argument("part", nargs="?", default="epochs", choices=["epochs", "commands", "scale"])
flags.add_argument("--datasets", nargs="+", default=SETS)
flags.add_argument("--epochs", type=int, default=15)
flags.add_argument("--seeds", type=int, default=1)
flags.add_argument("--device", default="cpu", help="the peer's; JAX takes the best that it finds")
flags.add_argument("--peer-python", default=sys.executable, help="where torch is installed")
flags.add_argument("--peer", type=Path, help="another script than pyg_epoch.py")
flags.add_argument("--generated", nargs="*", type=int, default=[40_000, 400_000])
args = flags.parse_args()
if args.part == "epochs":
    epochs(args)
else:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{scratch}/compiled"  # start cold
        {"commands": commands, "scale": scale}[args.part](args, Path(scratch))
