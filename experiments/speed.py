"""The tables of docs/performance.md. Run it on an idle machine.

epochs    an epoch of `paper`, beside PyTorch Geometric (the `speed` extra)
peers     whole jobs, beside the classical rivals and chemprop
commands  each feature, from the command line and from Python
scale     `fit` and `predict` on ever larger collections
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import workloads
from runs import ASSAYS, RESULTS, load
from timing import Sheet, command, process, program, seconds
from workloads import saved

import jaxsemi

TUNED = ["NCI1", "DBLP_v1", "DD", "COLLAB", "REDDIT-MULTI-12K-sample"]
UNTUNED = ["Tox21_AHR", "PROTEINS", "ENZYMES", "IMDB-BINARY"]

DESCRIPTORS = """import sys, numpy, pandas, rivals
table = pandas.read_csv(sys.argv[1])
x = rivals.chemistry(tuple(table.smiles), True)
"""
FOREST = f"""{DESCRIPTORS}train = numpy.flatnonzero(table.label.notna())
rivals.regression("descriptor_forest", x, train, table.label[train], "sqrt")
"""
CLASSICAL = """import jaxsemi, rivals
graphs = jaxsemi.load("NCI109")
for name in rivals.GRAPH_RIVALS:
    rivals.Rival(name).fit(graphs, jaxsemi.hide_labels(graphs.labels, 0.1))
"""


def epochs(args: argparse.Namespace, sheet: Sheet, folder: Path) -> None:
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
        ours = (spent / passes).min() * ends[-1][0] / (args.epochs + 1)  # seeds may take turns
        peer = subprocess.check_output([args.peer_python, args.peer, name, "--device", args.device])
        pyg = json.loads(peer)["epoch_s"]
        sheet.add(
            data_set=name,
            seeds=args.seeds,
            our_milliseconds=round(1000 * ours),
            peer_milliseconds_for_one_seed=round(1000 * pyg),
            speed_up=pyg * args.seeds / ours,
        )


def peers(args: argparse.Namespace, sheet: Sheet, folder: Path) -> None:
    def beside(work: str, ours: float, peer: str, theirs: float) -> None:
        sheet.add(work=work, seconds=ours, peer=peer, its_seconds=theirs, speed_up=theirs / ours)

    def fit(*words: object) -> float:
        return command("fit", *words, "--out", folder / "run", "--overwrite", repeats=3).seconds

    labels = saved(workloads.labels_of("NCI109"), folder / "labels.csv")
    ours = fit("NCI109", "--labels", labels, "--method", "structure")
    beside("`structure` on NCI109", ours, "Four rivals", program(CLASSICAL, repeats=3).seconds)

    esol = workloads.measured("ESOL")
    everything, known = saved(esol, folder / "a.csv"), saved(esol.dropna(), folder / "l.csv")
    chemprop, shared = Path(args.peer_python).with_name("chemprop"), ("-s", "smiles")
    training = "-t", "regression", "--split-sizes", 0.9, 0.1, 0, "-b", 16, "-o", folder / "model"
    scoring = "--model-paths", folder / "model/model_0/best.pt", "-o", folder / "scores.csv"
    theirs = process(chemprop, "train", "-i", known, *shared, *training).seconds
    theirs += process(chemprop, "predict", "-i", everything, *shared, *scoring).seconds
    beside("The default on ESOL, 300 labels", fit(everything), "chemprop", theirs)

    table = saved(workloads.screened(4000), folder / "screen.csv")
    ours = fit(table, "--method", "structure")
    beside("`structure` on 4,000 molecules", ours, "Forest", program(FOREST, table).seconds)

    command("fit", table, "--out", folder / "default")
    library = saved(workloads.screened(30_000)[["smiles"]], folder / "library.csv")
    ours = command("predict", folder / "default", library, "--out", folder / "p.csv").seconds
    theirs = program(DESCRIPTORS, library).seconds
    beside("`predict` on 30,000 molecules", ours, "Its descriptors alone, on one core", theirs)


def commands(args: argparse.Namespace, sheet: Sheet, folder: Path) -> None:
    def fit(name: str, about: str, *words: object) -> None:
        sheet.cost(f"`fit` {name}: {about}", command("fit", *words, "--out", folder / name))

    sheet.cost("`--help`", command("--help", repeats=5))
    molecules, edges = workloads.screened(10_000), workloads.payments(3000)
    for about, table, suffixes in [
        ("10,000 molecules", molecules, ["csv", "xlsx"]),
        (f"{len(edges):,} edges", edges, ["csv", "parquet"]),
    ]:
        for suffix in suffixes:
            path = saved(table, folder / f"table.{suffix}")
            sheet.cost(f"`inspect` {about}, .{suffix}", command("inspect", path))
    sheet.cost("`inspect COLLAB`", command("inspect", "COLLAB"))
    sheet.cost("`evaluate MiniGC --seeds 1`", command("evaluate", "MiniGC", "--seeds", 1))

    for name in ("NCI1", "BBBP"):
        labels = saved(workloads.labels_of(name), folder / f"{name}.csv")
        fit(name, f"{len(load(name)):,} graphs, 10% labels", name, "--labels", labels)
    esol, tox21 = (saved(workloads.measured(n), folder / f"{n}.csv") for n in ("ESOL", "Tox21"))
    fit("ESOL", "300 measurements, `--find`", esol, "--find", "high")
    columns = [word for assay in ASSAYS for word in ("--label-column", assay)]
    fit("Tox21", "12 columns of 300 labels", tox21, *columns)
    fit("payments", "3,000 graphs with weights and direction", folder / "table.csv")
    giant = saved(workloads.payments(300, giant=200_000), folder / "giant.csv")
    fit("giant", "300 such graphs, and one of 200,000 nodes", giant)

    (one := folder / "one.csv").write_text("smiles\nCC(=O)Oc1ccccc1C(=O)O\n")
    for verb, about, data in [
        ("predict", "one molecule", one),
        ("predict", "BBBP", "BBBP"),
        ("explain", "BBBP", "BBBP"),
    ]:
        words = verb, folder / "BBBP", data, "--out", folder / "out.csv", "--overwrite"
        sheet.cost(f"`{verb}` {about}", command(*words))
    for method in ("structure", "paper"):
        words = "fewshot", "mini-REM12K", "--method", method
        sheet.cost(f"`{' '.join(words)}`", command(*words))

    model, graphs = jaxsemi.GraphClassifier.load(folder / "NCI1"), load("NCI109")
    small, y = load("BZR"), jaxsemi.hide_labels(load("BZR").labels, 0.1)
    calls = {
        "`GraphClassifier.fit` on BZR": partial(jaxsemi.GraphClassifier().fit, small, y),
        "`predict` on one graph, with the model of NCI1": partial(model.predict, graphs[:1]),
        "`predict` on NCI109": partial(model.predict, graphs),
        "`transform` on NCI109": partial(model.transform, graphs),
    }
    for work, call in calls.items():
        call()
        sheet.add(work=f"In Python, a second {work}", seconds=seconds(call), peak_gigabytes="")


def scale(args: argparse.Namespace, sheet: Sheet, folder: Path) -> None:
    command("fit", saved(workloads.measured("ESOL"), folder / "a.csv"), "--out", folder / "run")
    for count in args.molecules:
        library = saved(workloads.screened(count)[["smiles"]], folder / "library.csv")
        cost = command("predict", folder / "run", library, "--out", folder / f"{count}.csv")
        sheet.cost(f"`predict` on {count:,} molecules, with a model of ESOL", cost)
    for count in args.generated:
        data = workloads.generated(count, folder / f"generated-{count}")
        cost = command("fit", data, "--out", folder / f"run-{count}")
        sheet.cost(f"`fit` on {count:,} generated graphs, 1% labelled", cost)


PARTS = {part.__name__: part for part in (epochs, peers, commands, scale)}

flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
flags.add_argument("part", nargs="?", default="epochs", choices=PARTS)
flags.add_argument("--out", type=Path, default=RESULTS, help="the folder for the table")
flags.add_argument("--datasets", nargs="+", default=TUNED + UNTUNED)
flags.add_argument("--epochs", type=int, default=15)
flags.add_argument("--seeds", type=int, default=1)
flags.add_argument("--device", default="cpu", help="the peer's; JAX takes the best that it finds")
flags.add_argument("--peer-python", default=sys.executable, help="where torch and chemprop are")
flags.add_argument("--peer", type=Path, default=Path(__file__).with_name("pyg_epoch.py"))
flags.add_argument("--generated", nargs="*", type=int, default=[40_000, 400_000])
flags.add_argument("--molecules", nargs="*", type=int, default=[100_000, 1_000_000])
args = flags.parse_args()
args.out.mkdir(parents=True, exist_ok=True)
table = Sheet(args.out / f"speed_{args.part}_{args.device}.md", f"Speed: {args.part}")
with tempfile.TemporaryDirectory() as scratch:
    os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{scratch}/compiled"  # start cold
    PARTS[args.part](args, table, Path(scratch))
