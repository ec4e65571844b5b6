"""The networks learn from episodes that are drawn on the device.

The host packs a bank of equally shaped batches, each with the graphs of one episode. A step
draws a batch, and shuffles which graphs of a class are support, unlabelled and queries.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jaxtyping import Array

from jaxsemi.fewshot.episodes import Roles
from jaxsemi.fewshot.learner import NetworkVectors
from jaxsemi.fewshot.prototypes import CoRefinement, Views, plain
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.methods.networks import untrained
from jaxsemi.methods.task import Task
from jaxsemi.models.network import Forward
from jaxsemi.progress import Callbacks
from jaxsemi.training import losses
from jaxsemi.training.loop import Work, train
from jaxsemi.training.losses import Labelling
from jaxsemi.training.pseudo_labels import offered, to_other_view
from jaxsemi.training.settings import Schedule
from jaxsemi.training.trainer import State, Trainer

EPISODES_PER_EPOCH = 10
BANK_SIZE = 64  # packing an episode takes about as long as a step on it


@dataclass(frozen=True)
class EpisodeTrainer(Trainer):
    """Without unlabelled graphs, the networks are plain prototypical ones."""

    settings: FewShotSettings
    roles: Roles

    def loss(self, embeddings: Views, episode: Array, epoch: Array, key: Array) -> Array:
        """The sum over v of lambda_fs CE(queries, refined prototypes) + L_pseudo, + lambda_JS JS"""
        s, ways, labels = self.settings, self.roles.ways, self.roles.labels
        examples, queries = ([x[rows] for x in embeddings] for rows in self.roles.split(episode))
        answers = jnp.asarray(self.roles.answers)[None]
        truth = Labelling(answers, jnp.full(answers.shape, 1 / answers.size))
        refined = CoRefinement(s.top_k).refined(examples, labels, ways, key)
        log_p = plain(examples, labels, ways).log_p(examples)
        from_other = to_other_view(offered(jax.lax.stop_gradient(log_p), jnp.asarray(labels)))
        lambda_js = s.lambda_js * losses.js_ramp(epoch, s.num_warmup)
        return (
            s.lambda_fs * losses.cross_entropy(refined.log_p(queries), truth)
            + losses.cross_entropy(log_p, from_other)
            + lambda_js * losses.mean_over(jnp.asarray(labels < 0), losses.jensen_shannon(log_p))
        )

    def step(self, state: State, batch: jraph.GraphsTuple, supervision: None, rate: Array) -> State:
        """`batch` is the whole bank, from which the step draws."""
        bank = batch
        key, draw, shuffle, noise, ties = jax.random.split(state.key, 5)
        place = jax.random.randint(draw, (), 0, len(bank.n_node))
        rows = jnp.arange(self.roles.ways * self.roles.per_class).reshape(self.roles.ways, -1)
        episode = jax.random.permutation(shuffle, rows, axis=1, independent=True)
        frame, examples = CoRefinement(self.settings.top_k).frame, self.roles.split(episode)[0]

        def loss(out: Forward) -> Array:
            views = [frame(x[examples])(x) for x in map(jnp.arcsinh, out.embeddings)]
            return self.loss(views, episode, state.epoch, ties) + out.penalty[rows].mean()

        batch = jax.tree.map(lambda leaf: leaf[place], bank)
        return self.descend(state, batch, loss, noise, rate)[0]._replace(key=key)

    def steps(
        self, state: State, stack: jraph.GraphsTuple, supervision: None, rate: Array
    ) -> State:
        return jax.lax.fori_loop(
            0, EPISODES_PER_EPOCH, lambda _, s: self.step(s, stack, None, rate), state
        )


def train_on_episodes(
    s: FewShotSettings, callbacks: Callbacks, tasks: list[Task]
) -> Iterator[NetworkVectors]:
    [target], seeds = tasks[0].targets, [task.seed for task in tasks]
    roles, size = Roles.of(s, target.kind.width), min(BANK_SIZE, s.epochs * EPISODES_PER_EPOCH)
    banks = [
        list(roles.sample(target, size, np.random.default_rng(i)).reshape(size, -1)) for i in seeds
    ]
    blank, packer = untrained(tasks[0].graphs, s, (roles.ways,))
    trainer = EpisodeTrainer(
        networks := blank.architecture.build(), blank.encoding.tokens, s, roles
    )
    schedule = Schedule(s.epochs, len(banks[0][0]), s.learning_rate, halve_every=s.epochs)
    work = Work(packer, seeds, banks, [None] * len(seeds), EPISODES_PER_EPOCH)
    example = packer.pack(banks[0][0], packer.capacity(packer.need(banks[0][0]), 1))
    for params, statistics, _ in train(trainer, schedule, work, callbacks):
        embeddings = jax.eval_shape(networks.predict, params, statistics, example).embeddings
        model = blank._replace(params=params, statistics=statistics)
        yield NetworkVectors(model, tuple(x.shape[1] for x in embeddings))
