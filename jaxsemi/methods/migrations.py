"""From each older model format to the next. The numbers here are what those releases did."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


class Node:
    """A record as a file holds it: its name, and its fields as attributes."""

    def __init__(self, record: str, /, **fields: Any) -> None:
        self.record, self.fields = record, fields

    def __getattr__(self, name: str) -> Any:
        return self.fields[name]


def mapped(tree: Any, change: Callable[[Node], Any]) -> Any:
    """Change every record, from the inside out."""
    match tree:
        case Node():
            return change(Node(tree.record, **mapped(tree.fields, change)))
        case dict():
            return {key: mapped(item, change) for key, item in tree.items()}
        case tuple():
            return tuple(mapped(item, change) for item in tree)
    return tree


# Format 1's records that only change their names and gain constants. Spare fields are ignored.
_RENAMED: dict[str, tuple[str, dict[str, str], dict[str, Any]]] = {
    "Schema": (
        "schema",
        {},
        dict.fromkeys(("edge_values", "graph_features", "one_hot"), ())
        | dict.fromkeys(("directed", "fold_case", "parents"), False),
    ),
    "Vocabulary": ("vocabulary", {"hashes": "tokens"}, {}),
    "Ranks": ("ranks", {}, {}),
    "Index": ("token_index", {}, {"probes": 8}),
    "Diffusion": (
        "diffusion",
        {"index": "search", "hubness": "crowding"},
        {"links": Node("links", candidates=32, count=7, decay=0.7)},
    ),
    "ShapeDiffusion": ("shape_diffusion", {}, {"links": 10}),
    "Calibration": ("softmax_link", {}, {}),
    "Params": ("parameters", {"token_embeddings": "tables"}, {}),
    "TrainedNetworks": ("networks", {"parameters": "params"}, {"targets": ()}),
    "Graph2Vec": ("word_sum", {"vectors": "word_vectors"}, {"rounds": 2}),
    "SkipGram": ("word_sum", {"vectors": "word_vectors"}, {"rounds": 2}),
    "Grids": ("random_grids", {}, {}),
    "Rgm": ("rgm", {}, {"rounds": 2, "discount": 0.1}),
    "WLAssignment": ("wl_assignment", {}, {}),
    "Kernel": ("svm_kernel", {}, {}),
    "Svm": ("svm", {}, {}),
    "StructureEncoder": ("structure_vectors", {}, {"depths": 3, "width": 2048}),
    "Frame": ("frame", {}, {"squared_radius": 10.0, "root": None}),
    "Support": ("support", {}, {}),
    "Prototypes": ("prototypes", {}, {}),
}
_TANIMOTO, _LINEAR = Node("tanimoto_kernel"), Node("linear_kernel")
_RADIAL = Node("radial_kernel", rate=0.75)
_BLOCKS = {  # in the order of format 1's kernels
    **dict.fromkeys(("subtrees", "coarse_subtrees", "edge_subtrees"), _TANIMOTO),
    **{"position": _LINEAR, "shape_position": _LINEAR, "shape": _RADIAL, "counts": _LINEAR},
    **dict.fromkeys(("moments", "fourier", "selected"), _RADIAL),
}


def _from_1(old: Node) -> Any:
    if old.record in _RENAMED:
        name, renamed, constants = _RENAMED[old.record]
        moved = {new: old.fields[field] for new, field in renamed.items()}
        return Node(name, **old.fields | moved | constants)
    match old.record:
        case "Subtrees":
            colouring = Node("colouring", **old.fields, depths=5)
            return Node("subtrees", colouring=colouring, vocabulary=old.vocabulary)
        case "Census":
            return Node("counts", **old.fields, families=Node("label_kinds", **old.fields))
        case "Encoding":
            degrees = Node("degree_buckets", exact=16, per_octave=4) if old.by_degree else None
            return Node("node_encoding", **old.fields, degrees=degrees, clip=1e4, summaries=())
        case "Architecture":
            plain = {"gcn_layers": 3, "normalised": False, "shortcut": False, "token_scale": None}
            plain |= {"damping": 0, "token_noise": 0}
            return Node("architecture", **old.fields | plain, outputs=(old.classes,))
        case "StructureModel":
            return _structure(old)
        case "Predictor":
            return _fitted(old)
        case "Learner":
            return _learner(old)
        case "Model" | "FewShotModel":
            return _model(old)
    return old  # a part of one of those


def _model(old: Node) -> Node:
    if not (few_shot := old.record == "FewShotModel"):
        classes, fitted = [old.classes], old.predictor
    else:
        classes, prototypes = (
            ([old.adapted.classes], old.adapted.prototypes) if old.adapted else ([], None)
        )
        fitted = Node("learner", **old.learner.fields, prototypes=prototypes)
    targets = tuple(Node("classes", names=names) for names in classes)
    fields = {name: old.fields[name] for name in ("method", "seed", "schema")}
    fields |= {"settings": old.settings.fields, "columns": ("label",), "estimates": {}}
    fitted = mapped(fitted, partial(_with_targets, targets))
    return Node("model", **fields, few_shot=few_shot, targets=targets, fitted=fitted)


def _with_targets(targets: tuple[Node, ...], node: Node) -> Node:
    told: dict[str, Any] = (
        {"structure_head": {"target": targets[0]}, "networks": {"targets": targets}}
        if targets
        else {}
    )
    return Node(node.record, **node.fields | told.get(node.record, {}))


def _fitted(old: Node) -> Node:
    if old.svm:
        source = old.networks or Node("embedder", embedder=old.embedder)
        return Node("svm_on_embeddings", source=source, svms=(old.svm,))
    if not (old.structure and old.networks):
        return old.structure or old.networks
    views = len(old.networks.architecture.views)
    shares = {"weights": (4, *[1] * views), "temperatures": (1, *[2] * views)}
    rule = Node("class_mixture", **shares, temperature=old.temperature)
    return Node("vote", members=(old.structure, old.networks), rules=(rule,))


def _structure(old: Node) -> Node:
    encoder, tables, process = old.encoder, old.encoder.tables, old.process
    landmarks = dict(zip(_BLOCKS, process.landmarks.fields.values(), strict=True))
    landmarks = {name: block for name, block in landmarks.items() if block.shape[1]}
    attributes = {"ranks": tables.attribute_ranks, "by_degree": tables.census.by_degree}
    measures = {
        "shape": Node("shape"),
        "counts": tables.census,
        "moments": Node("moments", **attributes, plain=False),
        "fourier": Node("fourier_features", **attributes, frequencies=np.geomspace(1.5, 9, 64)),
    }
    blocks = {name: encoder.fields[name] for name in list(_BLOCKS)[:3]}
    blocks["position"], knots = encoder.diffusion, tables.ranks.knots
    for (name, measure), scale in zip(measures.items(), tables.scales, strict=True):
        if name in landmarks:
            own, knots = np.split(knots, [landmarks[name].shape[1]])
            blocks[name] = Node(
                "ranked", measure=measure, ranks=Node("ranks", knots=own), scale=scale
            )
    blocks["shape_position"] = encoder.shape_diffusion
    terms = tuple(
        Node("kernel_term", block=name, kernel=_BLOCKS[name], weight=float(weight))
        for name, weight in zip(landmarks, process.weights, strict=True)
    )
    moments = ("moments",) * ("moments" in landmarks)
    head = Node(
        "structure_head",
        selection=Node("selection", **old.decisive.fields, blocks=("shape", "counts", *moments)),
        process=Node(
            "gaussian_process",
            **process.fields | {"landmarks": landmarks},
            terms=terms,
            whitener=None,
        ),
        link=old.calibration,
        forest_share=0.0,
        **dict.fromkeys(("target", "forest", "coverage")),
    )
    outliers = Node("outliers", **old.novelty.fields, blocks=("shape", *moments), depths=5)
    blocks = {name: block for name, block in blocks.items() if block}
    return Node("structure", blocks=blocks, outliers=outliers, heads=(head,), siblings=None)


def _learner(old: Node) -> Node:
    if old.embedder:
        encoder = Node("sketched", model=Node("embedder", embedder=old.embedder), width=2048)
        return Node("learner", encoder=encoder, rule=Node("class_means", sharpness=3.0))
    encoder = old.networks and Node("network_vectors", **old.networks.fields)
    if not old.structure:
        frame = {"shrinkage": 0.1, "squared_radius": 10.0, "ridge": None}
        rule = Node("co_refinement", top_k=old.top_k, weight=1.0, **frame)
        return Node("learner", encoder=encoder, rule=rule)
    joined = Node("joined_vectors", structure=old.structure, networks=encoder, scales=old.scales)
    soft = {"rounds": 2, "weight": 0.3, "sharpness": 3.0, "refining": 10.0, "least_spacing": 0.02}
    return Node("learner", encoder=joined, rule=Node("soft_k_means", **soft))


MIGRATIONS = {1: _from_1}
