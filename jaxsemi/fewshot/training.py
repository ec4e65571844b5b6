"""The networks learn from episodes that are drawn on the device.

The host packs a bank of equally shaped batches, each with the graphs of one episode. A step
draws a batch, and shuffles which graphs of a class are support, unlabelled and queries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Int
from sklearn.preprocessing import normalize

from jaxsemi.data.graphset import GraphSet
from jaxsemi.fewshot.episodes import Members, Roles
from jaxsemi.fewshot.prototypes import Frame, Views, co_refined, framed, plain
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.network import Networks, Params
from jaxsemi.progress import Report
from jaxsemi.task import architecture_for
from jaxsemi.training import losses, optimiser
from jaxsemi.training.devices import Grid
from jaxsemi.training.inference import TrainedNetworks
from jaxsemi.training.loop import RUNS_ONCE, STEPS_PER_OCTAVE, require_finite
from jaxsemi.training.losses import Targets
from jaxsemi.training.pseudo_labels import offered, to_other_view

EPISODES_PER_EPOCH = 25
BANK_SIZE = 64


class Bank(NamedTuple):
    batches: jraph.GraphsTuple  # stacked
    episodes: Int[Array, "batches ways per_class"]  # the graphs of each


class State(NamedTuple):
    params: Params
    moments: Any
    statistics: Any
    epoch: Array
    key: Array


class Encoder(NamedTuple):
    """Trained networks, as a source of one embedding for each view.

    Embeddings go through asinh, as sums over nodes grow without bound on graphs of a new kind.
    """

    networks: TrainedNetworks
    widths: tuple[int, ...]

    def embed(self, graphs: GraphSet) -> list[np.ndarray]:
        embeddings = np.arcsinh(self.networks.infer(graphs).embeddings)
        return np.hsplit(embeddings, np.cumsum(self.widths)[:-1])

    def directions(self, graphs: GraphSet) -> list[np.ndarray]:
        """The embeddings at length 1, as they stand beside the structure view's vectors."""
        return [normalize(x) for x in self.embed(graphs)]


@dataclass(frozen=True)
class EpisodeTrainer:
    """One run as pure functions. Without unlabelled graphs, the networks are plain ones."""

    networks: Networks
    settings: FewShotSettings
    roles: Roles
    tokens: int

    def init(self, key: Array, batch: jraph.GraphsTuple) -> State:
        key, weights = jax.random.split(key)
        params, statistics = self.networks.create(weights, batch, self.tokens)
        return State(params, optimiser.init(params), statistics, jnp.zeros((), jnp.int32), key)

    def loss(self, embeddings: Views, episode: Array, epoch: Array, key: Array) -> Array:
        """The sum over v of lambda_fs CE(queries, refined prototypes) + L_pseudo, + lambda_JS JS"""
        s, ways, labels = self.settings, self.roles.ways, self.roles.labels
        examples, queries = ([x[rows] for x in embeddings] for rows in self.roles.split(episode))
        answers = jnp.asarray(self.roles.answers)[None]
        truth = Targets(answers, jnp.full(answers.shape, 1 / answers.size))
        refined = co_refined(examples, labels, ways, s.top_k, key)
        log_p = plain(examples, labels, ways).log_p(examples)
        from_other = to_other_view(offered(jax.lax.stop_gradient(log_p), jnp.asarray(labels)))
        lambda_js = s.lambda_js * losses.js_ramp(epoch, s.num_warmup)
        return (
            s.lambda_fs * losses.cross_entropy(refined.log_p(queries), truth)
            + losses.cross_entropy(log_p, from_other)
            + lambda_js * losses.mean_over(jnp.asarray(labels < 0), losses.jensen_shannon(log_p))
        )

    def step(self, state: State, bank: Bank, rate: Array) -> tuple[State, Array]:
        key, draw, shuffle, noise, ties = jax.random.split(state.key, 5)
        place = jax.random.randint(draw, (), 0, len(bank.episodes))
        batch, graphs = jax.tree.map(lambda leaf: leaf[place], bank)
        rows = (graphs[..., None] == batch.globals.index).argmax(-1)
        episode = jax.random.permutation(shuffle, rows, axis=1, independent=True)

        def objective(params: Params) -> tuple[Array, Any]:
            out, statistics = self.networks.train(params, state.statistics, batch, noise)
            views = list(map(jnp.arcsinh, out.embeddings))
            frames = [Frame.of(x[self.roles.split(episode)[0]]) for x in views]
            loss = self.loss(framed(views, frames), episode, state.epoch, ties)
            return loss + out.penalty[rows].mean(), statistics

        differentiate = jax.value_and_grad(objective, has_aux=True)
        (loss, statistics), grads = differentiate(state.params.used_by(batch))
        params, moments = optimiser.update(state.params, state.moments, grads, batch, rate)
        return State(params, moments, statistics, state.epoch, key), loss

    def epoch(self, state: State, bank: Bank) -> tuple[State, Array]:
        """After the last epoch comes one at rate 0, which measures the norm statistics."""
        rate = self.settings.learning_rate * (state.epoch < self.settings.epochs)

        def one(state: State, _: None) -> tuple[State, tuple]:
            state, loss = self.step(state, bank, rate)
            return state, (loss, ravel_pytree(state.statistics)[0])

        state, (loss, seen) = jax.lax.scan(one, state, length=EPISODES_PER_EPOCH)
        statistics = ravel_pytree(state.statistics)[1](jnp.median(seen, 0))
        return state._replace(statistics=statistics, epoch=state.epoch + 1), loss.mean()


_init = jax.jit(EpisodeTrainer.init, static_argnums=0, compiler_options=RUNS_ONCE)


def train(
    graphs: GraphSet,
    members: Members,
    s: FewShotSettings,
    seeds: Sequence[int],
    progress: Report,
    grid: Grid | None = None,
) -> Iterator[Encoder]:
    """One run for each seed, each yielded as soon as it is done."""
    grid, roles = grid or Grid.of(len(seeds)), Roles.of(s, len(members.classes))
    size = min(BANK_SIZE, s.epochs * EPISODES_PER_EPOCH)
    episodes = np.array([members.sample(roles, size, np.random.default_rng(i)) for i in seeds])
    architecture, encoding = architecture_for(graphs, s, roles.ways), Encoding.of(graphs)
    trainer = EpisodeTrainer(networks := architecture.build(), s, roles, encoding.tokens)
    packer = Packer(fold(graphs, encoding, merge=networks.folds))
    needs = [packer.need(episode.ravel()) for episode in np.concatenate(episodes)]
    room = packer.capacity(np.max(needs, axis=0), STEPS_PER_OCTAVE)
    example = packer.pack(episodes[0, 0].ravel(), room)

    def bank(episodes: np.ndarray) -> Bank:
        batches = [packer.pack(episode.ravel(), room) for episode in episodes]
        return Bank(jax.tree.map(lambda *b: np.stack(b), *batches), episodes)  # type: ignore[arg-type]

    passes, waves = s.epochs + 1, list(grid.waves(len(seeds)))
    for turn, wave in enumerate(waves):
        banks = grid.keep(grid.spread([bank(episodes[i]) for i in wave]))
        fresh = [_init(trainer, jax.random.PRNGKey(seeds[i]), example) for i in wave]
        state = grid.keep(grid.spread(fresh))
        for epoch in range(passes):
            state, loss = grid.map(trainer.epoch, donate=True)(state, banks)
            require_finite(loss, epoch)
            progress(turn * passes + epoch + 1, len(waves) * passes)
        runs = grid.collect((state.params, state.statistics))
        if turn == 0:
            embeddings = jax.eval_shape(networks.predict, *runs[0], example).embeddings
            widths = tuple(x.shape[1] for x in embeddings)
        for run in runs[: len(seeds) - turn * grid.places]:
            yield Encoder(TrainedNetworks(architecture, encoding, packer.chunk, *run), widths)
