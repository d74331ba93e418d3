"""The transformer's peer: Hugging Face's `Trainer` and `pipeline`, as their manuals use them.

    python benchmarks/transformer_peer.py train PROJECT FOLDER EPOCHS BATCH_SIZE TEST
    python benchmarks/transformer_peer.py predict FOLDER LINES

It freezes what the `accurate` recipe freezes, and trains in bfloat16 where that recipe does.
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from seqeval.metrics import f1_score
from torch.nn import functional

from xslot.formats.reading import read_files

HAS_GPU = torch.cuda.is_available()


class JointModel(torch.nn.Module):
    def __init__(self, encoder, tags, num_intents):
        super().__init__()
        self.tagger = transformers.AutoModelForTokenClassification.from_pretrained(
            encoder, id2label=dict(enumerate(tags)), attention_probs_dropout_prob=0
        )
        self.intents = torch.nn.Linear(self.tagger.config.hidden_size, num_intents)
        base = self.tagger.base_model
        for part in (base.embeddings, base.encoder.layer[: len(base.encoder.layer) // 3]):
            part.requires_grad_(False)

    def forward(self, input_ids, attention_mask, labels, intent):
        output = self.tagger(input_ids, attention_mask, labels=labels, output_hidden_states=True)
        mask = attention_mask[..., None]
        logits = self.intents((output.hidden_states[-1] * mask).sum(1) / mask.sum(1))
        loss = output.loss + 0.3 * functional.cross_entropy(logits, intent)
        return {"loss": loss, "tags": output.logits.argmax(-1), "intents": logits.argmax(-1)}


def train(project, folder, epochs, batch_size, test):
    paths = f"{project}/data/train.jsonl", f"{project}/data/dev.jsonl", test
    splits = [[row for file in read_files(path) for row in file.utterances] for path in paths]
    tags = sorted({tag for rows in splits for row in rows for tag in row.tags})
    intents = sorted({row.intent for rows in splits for row in rows})
    tokenizer = transformers.AutoTokenizer.from_pretrained(f"{project}/encoder")

    def encoded(row):
        pieces = tokenizer(list(row.tokens), is_split_into_words=True)
        words = pieces.word_ids()
        firsts = [None if n and word == words[n - 1] else word for n, word in enumerate(words)]
        labels = [-100 if word is None else tags.index(row.tags[word]) for word in firsts]
        pieces.pop("token_type_ids", None)
        return {**pieces, "labels": labels, "intent": intents.index(row.intent)}

    train_set, dev_set, test_set = (list(map(encoded, rows)) for rows in splits)
    model = JointModel(f"{project}/encoder", tags, len(intents))
    heads = [*model.intents.parameters(), *model.tagger.classifier.parameters()]
    groups = [{"params": model.tagger.base_model.parameters()}, {"params": heads, "lr": 4e-3}]
    arguments = transformers.TrainingArguments(
        folder,
        num_train_epochs=int(epochs),
        per_device_train_batch_size=int(batch_size),
        per_device_eval_batch_size=256,
        warmup_steps=0.05,
        eval_strategy="epoch",
        save_strategy="epoch",
        bf16=HAS_GPU or torch.cpu._is_avx512_bf16_supported(),
        use_cpu=not HAS_GPU,
        label_names=["labels", "intent"],
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        transformers.DataCollatorForTokenClassification(tokenizer),
        train_set,
        dev_set,
        optimizers=(torch.optim.AdamW(groups, lr=2e-4, fused=True), None),
    )
    trainer.train()
    for part in (model.tagger, tokenizer):
        part.save_pretrained(folder)
    (found, guessed), (gold, meant), _ = trainer.predict(test_set)
    rows = [(wanted, own[wanted >= 0]) for wanted, own in zip(gold, found, strict=True)]
    named = [
        [[tags[n] for n in each if n >= 0] for each in side] for side in zip(*rows, strict=True)
    ]
    scores = {"slot_f1": f1_score(*named), "intent_accuracy": (guessed == meant).mean()}
    Path(folder, "metrics.json").write_text(json.dumps({f"test_{k}": v for k, v in scores.items()}))


def predict(folder, lines):
    """Tags slots alone, as no pipeline has both heads."""
    texts = [json.loads(line)["text"] for line in Path(lines).read_bytes().splitlines()]
    tagger = transformers.pipeline("token-classification", folder, aggregation_strategy="simple")
    for slots in tagger(texts, batch_size=64):
        print(json.dumps(slots, default=float))


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
