"""Fits the centroids and thresholds that `in_scope` comes from."""

import string
from collections.abc import Iterable
from random import Random

import torch
from allennlp.data import DataLoader
from torch import Tensor
from torch.nn import functional

from xslot.text.off_topic import is_off_topic
from xslot.text.utterance import Utterance
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.models.joint import JointModel, NetworkRun
from xslot_plugin.modules.routes import SHARED
from xslot_plugin.modules.scope import NUM_NEGATIVES, Scope
from xslot_plugin.training.reading import balanced_sample, network_runs, utterances_of

REJECTED_SHARE = 0.05
_CENTROID_ROWS = 2000
_ROWS_FOR_A_THRESHOLD = 30
_GIBBERISH_ROWS = 64
_STEEPNESS = 2.0  # Logits of `in_scope`, for one standard deviation of the evidence


def fit_centroids(model: JointModel, scope: Scope, loader: DataLoader) -> None:
    """Stores the mean vector of each intent's rows or, with no intents, of clusters of rows."""
    rows = utterances_of(loader)
    if isinstance(loader, UtteranceLoader):  # A continued run has only made-up rows for some.
        known = {row.intent for row in rows}
        rows = rows + [row for row in loader.unlabelled if row.intent not in {None, *known}]
    runs = list(network_runs(model, loader, balanced_sample(rows, _CENTROID_ROWS)))
    vectors = torch.cat([run.output.sentences for run in runs])
    intents = [row.intent for run in runs for row in run.utterances]
    noise = vectors[:0]
    if isinstance(loader, UtteranceLoader):
        runs = list(network_runs(model, loader, _gibberish()))
        noise = torch.cat([run.output.sentences for run in runs])
    # The gibberish keeps the centre off the rows, where these are few and alike.
    scope.centre.copy_(torch.cat([vectors, noise]).mean(dim=0))
    vectors, noise = (functional.normalize(each - scope.centre) for each in (vectors, noise))
    off_topic = vectors.new_tensor(
        [scope.has_off_topic and is_off_topic(e) for e in intents]
    ).bool()
    names = sorted({e for e, off in zip(intents, off_topic.tolist(), strict=True) if e and not off})
    if model.intent_head is None or len(names) < 2:
        centroids = _clusters(vectors[~off_topic], len(scope.centroids))
    else:
        members = vectors.new_tensor([[each == name for each in intents] for name in names])
        centroids = members @ vectors
    _fill(scope.centroids, centroids)
    negatives = [_clusters(each, NUM_NEGATIVES) for each in (noise, vectors[off_topic])]
    _fill(scope.negatives, torch.cat(negatives))


def fit_thresholds(scope: Scope, held_out: list[NetworkRun], foreign: list[NetworkRun]) -> None:
    """Sets each route's threshold to reject a small share of in-scope rows that are `held_out`.

    The shared route serves languages with no labels, for which the `foreign` rows stand in.
    """
    evidence, routes = _evidence(scope, held_out)
    if len(evidence) < 2:
        return
    spreads = evidence.std(dim=0)
    weights = (spreads > 1e-6) / spreads.clamp(min=1e-6)
    scope.weights.copy_(_STEEPNESS * weights / (evidence @ weights).std().clamp(min=1e-6))
    scores = evidence @ scope.weights
    own = {
        route: scores[routes == route].quantile(REJECTED_SHARE)
        for route in routes.unique().tolist()
        if (routes == route).sum() >= _ROWS_FOR_A_THRESHOLD
    }
    lowest = min([scores.quantile(REJECTED_SHARE), *own.values()])
    if len(foreign_evidence := _evidence(scope, foreign)[0]):
        lowest = min(lowest, (foreign_evidence @ scope.weights).quantile(REJECTED_SHARE))
        own.pop(SHARED, None)
    scope.thresholds.fill_(lowest)
    for route, threshold in own.items():
        scope.thresholds[route] = threshold


def _evidence(scope: Scope, runs: Iterable[NetworkRun]) -> tuple[Tensor, Tensor]:
    """Gives the evidence and the route of each row that is not labelled as off topic."""
    evidence, routes = [scope.weights.new_zeros(0, 2)], [scope.weights.new_zeros(0).long()]
    for output, rows, *_ in runs:
        kept = [n for n, row in enumerate(rows) if not is_off_topic(row.intent)]
        evidence.append(scope.evidence(output.sentences, output.intent_logits)[kept])
        routes.append(output.routes[kept])
    return torch.cat(evidence), torch.cat(routes)


def _clusters(vectors: Tensor, count: int) -> Tensor:
    """Runs spherical k-means, with at least a few vectors to each cluster."""
    centroids = vectors[:: max(len(vectors) // count, 4)][:count]
    for _ in range(10 if len(vectors) else 0):
        nearest = (vectors @ centroids.T).argmax(dim=1)
        centroids = functional.normalize((1e-3 * centroids).index_add(0, nearest, vectors))
    return centroids


def _fill(buffer: Tensor, rows: Tensor) -> None:
    """Repeats the rows as needed, which changes no nearest distance."""
    if len(rows):
        buffer.copy_(rows[torch.arange(len(buffer)) % len(rows)])


def _gibberish() -> list[Utterance]:
    """Makes what people type who only hit keys: runs along a keyboard's rows, or any letters."""
    random = Random(0)

    def word() -> str:
        keys = random.choice(["qwertyuiop", "asdfghjkl", "zxcvbnm", string.ascii_lowercase])
        if random.random() < 0.3:
            return keys[random.randrange(3) :][: random.randint(4, 9)]
        return "".join(random.choices(keys, k=random.randint(4, 12)))

    lengths = random.choices([1, 1, 2, 3], k=_GIBBERISH_ROWS)
    return [Utterance.from_tokens([word() for _ in range(length)]) for length in lengths]
