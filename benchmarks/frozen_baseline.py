"""The simple baseline for ten rows an intent: a frozen MiniLM under logistic regression.

    python benchmarks/frozen_baseline.py

Text is in scope as far as it lies near its nearest training row.
"""

from accuracy import CLINC, TEN_SHOT, massive
from sklearn.linear_model import LogisticRegression

from xslot.formats.reading import read_files
from xslot_plugin.crosslingual.word_encoder import WordEncoder
from xslot_plugin.reports.scope import auroc

if __name__ == "__main__":
    encode = WordEncoder()

    def encoded(path):
        rows = [row for file in read_files(path) for row in file.utterances]
        return encode([row.text for row in rows]), [row.intent for row in rows]

    model = LogisticRegression(alpha=0.1, max_iter=1000).fit(*encoded(TEN_SHOT))
    for code in ("en", "de", "fr", "th"):
        print(f"MASSIVE, {code}: intents {100 * model.score(*encoded(massive('test', code))):.1f}")
    train, test, off_topic = map(encoded, ("data/clinc150/train-10-shot.jsonl", *CLINC[::2]))
    nearness = ((vectors @ train[0].T).max(axis=1).tolist() for vectors, _ in (test, off_topic))
    accuracy = model.fit(*train).score(*test)
    print(f"CLINC150: intents {100 * accuracy:.1f}, AUROC {100 * auroc(*nearness):.1f}")
