import itertools

import numpy as np
import pytest
import torch
from allennlp.modules import ConditionalRandomField
from allennlp.modules.conditional_random_field.conditional_random_field import allowed_transitions
from torch.testing import assert_close

from xslot.inference.chain import Transitions
from xslot.inference.decoding import TagDecoder
from xslot.text.spans import strict_bio, tags_to_spans
from xslot_plugin.modules.crf import Crf
from xslot_plugin.modules.crf.chain import LinearChain

TAGS = ["I-a", "O", "B-b", "B-a", "I-b"]
LENGTHS = [4, 1, 3, 2]
MASK = torch.arange(4) < torch.tensor(LENGTHS)[:, None]
ROUTES = torch.tensor([0, 1, 1, 0])


def random_crf(copies=1):
    crf = Crf(TAGS, copies=copies)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf


def enumerate_paths(crf, emissions, copy, temperature=1.0):
    """Every valid path's log probability, best first."""
    scores = {}
    for path in itertools.product(range(len(TAGS)), repeat=len(emissions)):
        names = tuple(TAGS[tag] for tag in path)
        if strict_bio(names) == names:
            score = crf.start[copy, path[0]] + crf.end[copy, path[-1]]
            score = score.double() + sum(emissions[i, tag] for i, tag in enumerate(path))
            steps = sum(crf.transitions[copy, a, b] for a, b in itertools.pairwise(path))
            scores[names] = (score + steps) / temperature
    total = torch.stack(list(scores.values())).logsumexp(0)
    return dict(sorted(((p, s - total) for p, s in scores.items()), key=lambda x: -x[1].item()))


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("scale", [1, 20, 1000])
def test_loss_and_gradients_against_enumeration(copies, scale):
    crf, emissions = random_crf(copies), (scale * torch.randn(4, 4, 5)).requires_grad_()
    tags = torch.tensor([[3, 0, 1, 2]] * 4)
    routes = ROUTES * (copies - 1)
    ours = crf(emissions, MASK, routes if copies > 1 else None).log_prob(tags)
    expected = torch.stack(
        [
            enumerate_paths(crf, emissions[row, :size], routes[row])[
                ("B-a", "I-a", "O", "B-b")[:size]
            ]
            for row, size in enumerate(LENGTHS)
        ]
    ).float()
    assert_close(ours, expected, atol=1e-5 * scale, rtol=1e-4)
    inputs = [emissions, *crf.parameters()]
    gradients = [torch.autograd.grad(each.sum(), inputs) for each in (ours, expected)]
    assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("temperature", [1.0, 2.5, torch.tensor([0.5, 1, 2, 3])])
@pytest.mark.parametrize("seed", range(4))
def test_decoding_and_confidences_against_enumeration(seed, temperature):
    torch.manual_seed(seed)
    crf, emissions = random_crf(2), 2 * torch.randn(4, 4, 5)
    chain = [each.detach().numpy() for each in crf.constrained(slice(None))]
    output = []
    for row, own in enumerate(torch.as_tensor(temperature).expand(4).tolist()):
        transitions = Transitions(*(each[ROUTES[row]] / own for each in chain))
        inputs = emissions.numpy() / own, np.array(LENGTHS), transitions
        output.append(TagDecoder(TAGS).decode(*inputs, n_best=5)[row])
    assert any(tags_to_spans(each.tags) for each in output)
    for row, size in enumerate(LENGTHS):
        own = torch.as_tensor(temperature).expand(4)[row]
        paths = enumerate_paths(crf, emissions[row, :size], ROUTES[row], own)
        chances = {path: value.exp().item() for path, value in paths.items()}
        assert tuple(output[row].tags) == next(iter(paths))
        best = [(list(path), pytest.approx(p, abs=1e-4)) for path, p in chances.items()][:5]
        assert output[row].ranking == best
        for span in tags_to_spans(output[row].tags):
            expected = sum(p for path, p in chances.items() if span in tags_to_spans(path))
            assert output[row].confidence(span.start, span.end) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("scale", [0.1, 5, 50, 2000])
@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_at_any_scale(seed, scale):
    torch.manual_seed(seed)
    crf, emissions = random_crf(), scale * torch.randn(4, 4, 5)
    transitions = Transitions(*(each.detach().numpy() for each in crf.constrained(0)))
    found = TagDecoder(TAGS).decode(emissions.numpy(), np.array(LENGTHS), transitions)
    for row, (size, path) in enumerate(zip(LENGTHS, crf(emissions, MASK).argmax(), strict=True)):
        best = next(iter(enumerate_paths(crf, emissions[row, :size], 0)))
        assert tuple(found[row].tags) == tuple(TAGS[tag] for tag in path[:size]) == best
        assert all(0 <= found[row].confidence(*span[1:]) <= 1 for span in tags_to_spans(best))


def test_against_allennlp():
    stock = ConditionalRandomField(5, allowed_transitions("BIO", dict(enumerate(TAGS))))
    emissions, tags = torch.randn(4, 4, 5), torch.randint(5, (4, 4))
    weights = stock.transitions, stock.start_transitions, stock.end_transitions
    assert_close(
        LinearChain(emissions, MASK, *weights).log_prob(tags).sum(), stock(emissions, tags, MASK)
    )
    crf = Crf(TAGS)
    for ours, theirs in zip(crf.parameters(), weights, strict=True):
        ours.data[0] = theirs.data
    paths = [
        path[:size]
        for path, size in zip(crf(emissions, MASK).argmax().tolist(), LENGTHS, strict=True)
    ]
    assert paths == [path for path, _ in stock.viterbi_tags(emissions, MASK)]


def test_autocast_changes_nothing():
    crf, emissions = random_crf(), torch.randn(4, 4, 5).bfloat16()
    tags = torch.ones(4, 4, dtype=torch.long)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = crf(emissions, MASK).log_prob(tags)
    assert mixed.dtype == torch.float32
    assert_close(mixed, crf(emissions.float(), MASK).log_prob(tags), atol=0, rtol=0)
