"""Seconds per training epoch of GIN + DIFFPOOL in PyTorch Geometric: the speed yardstick.

    python experiments/pyg_epoch.py NCI1 [--epochs 2] [--device cuda]

The work: every graph once, shuffled batches of 128, float32, Adam, both networks.
GIN has 5 layers of width 64. DIFFPOOL has three 3-layer SAGE stacks of width 64 (embed,
assign, after pooling), 16 clusters, and its link and entropy losses.

It is set up as a careful PyG user would: batches are collated before the clock starts,
GIN takes the faster of edge-list and CSR message passing, and DIFFPOOL sees each batch
in groups of similar size, so that one large graph does not pad all the others.
Needs jaxsemi[speed]. Peak memory stays under 6 GB.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch_geometric.data import Batch, Data
from torch_geometric.nn import MLP, DenseSAGEConv, GINConv, dense_diff_pool, global_add_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch, to_torch_csr_tensor

from jaxsemi import GraphSet, load

WIDTH, LAYERS, CLUSTERS, BATCH = 64, 5, 16, 128
MAX_DEGREE = 64
MAX_CELLS = 2**24  # adjacency cells in one dense group, unless it is a single graph


class GIN(nn.Module):
    def __init__(self, tokens: int, classes: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(tokens, WIDTH)
        self.convs = nn.ModuleList(GINConv(MLP([WIDTH] * 3)) for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH * LAYERS, classes)

    def forward(self, batch: Batch, edges: Tensor) -> Tensor:
        h, readouts = self.embed(batch.x), []
        for conv in self.convs:
            h = conv(h, edges).relu()
            readouts.append(global_add_pool(h, batch.batch, batch.num_graphs))
        return cross_entropy(self.head(torch.cat(readouts, 1)), batch.y)


class Stack(nn.Module):
    def __init__(self, out: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(DenseSAGEConv(WIDTH, w) for w in (WIDTH, WIDTH, out))
        self.norms = nn.ModuleList(nn.BatchNorm1d(w) for w in (WIDTH, WIDTH, out))

    def forward(self, h: Tensor, adjacency: Tensor, mask: Tensor | None = None) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            h = conv(h, adjacency, mask).relu()
            h = norm(h.flatten(0, 1)).view(h.shape)
        return h


class DiffPool(nn.Module):
    def __init__(self, tokens: int, classes: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(tokens, WIDTH)
        self.features, self.assign, self.after = Stack(WIDTH), Stack(CLUSTERS), Stack(WIDTH)
        self.head = nn.Linear(WIDTH, classes)

    def forward(self, group: Batch) -> Tensor:
        h, mask = to_dense_batch(self.embed(group.x), group.batch)
        adjacency = to_dense_adj(group.edge_index, group.batch)
        z, s = self.features(h, adjacency, mask), self.assign(h, adjacency, mask)
        h, adjacency, link, entropy = dense_diff_pool(z, adjacency, s, mask)
        logits = self.head(self.after(h, adjacency).mean(1))
        return (cross_entropy(logits, group.y) + link + entropy) * group.num_graphs / BATCH


def split(graphs: GraphSet) -> list[Data]:
    adjacency, bounds, y = graphs.adjacency, graphs.offsets, np.unique_inverse(graphs.labels)[1]
    tokens = np.unique(graphs.node_labels[:, :1], return_inverse=True)[1].ravel()
    if not tokens.any():
        tokens = np.minimum(graphs.degrees, MAX_DEGREE)
    return [
        Data(
            x=torch.tensor(tokens[a:b]).long(),
            edge_index=torch.tensor(np.stack(adjacency[a:b, a:b].nonzero())).long(),
            y=torch.tensor([label]),
        )
        for a, b, label in zip(bounds[:-1], bounds[1:], y, strict=True)
    ]


def similar_sizes(graphs: list[Data]) -> Iterator[list[Data]]:
    group: list[Data] = []
    for graph in sorted(graphs, key=lambda g: -g.num_nodes):
        largest = group[0].num_nodes if group else 0
        if 2 * graph.num_nodes < largest or (len(group) + 1) * largest**2 > MAX_CELLS:
            yield group
            group = []
        group.append(graph)
    yield group


def seconds(model: nn.Module, steps: list[list[tuple]], epochs: int, sync: Callable) -> float:
    """The fastest epoch. A step is the list of model inputs whose gradients it sums."""
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=True)

    def run(some: list[list[tuple]]) -> float:
        start = time.perf_counter()
        for step in some:
            optimizer.zero_grad()
            for inputs in step:
                model(*inputs).backward()
            optimizer.step()
        sync()
        return time.perf_counter() - start

    run(steps[:1])
    return min(run(steps) for _ in range(epochs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    sync = torch.cuda.synchronize if args.device == "cuda" else lambda: None

    graphs = split(load(args.dataset))
    order = np.random.default_rng(0).permutation(len(graphs))
    chunks = [[graphs[i] for i in order[a : a + BATCH]] for a in range(0, len(order), BATCH)]
    shape = max(int(g.x.max()) for g in graphs) + 1, max(int(g.y) for g in graphs) + 1

    def collate(some: list[Data]) -> Batch:
        return Batch.from_data_list(some).to(args.device)

    def csr(batch: Batch) -> Tensor:
        return to_torch_csr_tensor(batch.edge_index, size=batch.num_nodes)

    gin, batches = GIN(*shape).to(args.device), [collate(chunk) for chunk in chunks]
    edges = min(
        (csr, lambda batch: batch.edge_index),
        key=lambda form: seconds(gin, [[(b, form(b))] for b in batches[:2]], 1, sync),
    )
    gin_s = seconds(gin, [[(b, edges(b))] for b in batches], args.epochs, sync)
    groups = [[(collate(group),) for group in similar_sizes(chunk)] for chunk in chunks]
    diffpool_s = seconds(DiffPool(*shape).to(args.device), groups, args.epochs, sync)
    result = {"gin_s": gin_s, "diffpool_s": diffpool_s, "epoch_s": gin_s + diffpool_s}
    print(json.dumps({"dataset": args.dataset} | {k: round(v, 4) for k, v in result.items()}))


if __name__ == "__main__":
    main()
