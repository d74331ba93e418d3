from random import Random

from allennlp.common import Registrable

from xslot.text.utterance import Utterance


class Augmenter(Registrable):
    """Changes a share `rate` of the training utterances."""

    def __init__(self, rate: float = 0.5) -> None:
        self.rate = rate

    def study(self, utterances: list[Utterance]) -> None:
        """Is shown the labelled training data first."""

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        raise NotImplementedError
