"""The jsonnet that `init` writes. Users' text enters it only as JSON literals."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.spans import OUTSIDE
from xslot_plugin.data.utterance import Utterance
from xslot_plugin.project.dictionaries import ProjectDictionary

RECIPES = ("fast", "adversarial", "weight-transfer")
RESOURCES = "data/resources.yml"
SUBWORDS = "subwords"
_UPSAMPLE = 0.25
_MIN_EPOCHS, _MAX_EPOCHS, _STEPS = 6, 60, 2500


@dataclass
class Stage:
    """One config, and the data that it trains on."""

    name: str
    train: list[Utterance]
    dev: list[Utterance]
    starts_from: "Stage | None" = None

    def data_file(self, split: str) -> str:
        return f"data/{'' if self.name == 'experiment' else f'{self.name}-'}{split}.jsonl"


def stages(recipe: str, train: list[Utterance], dev: list[Utterance]) -> list[Stage]:
    sizes = Counter(each.language for each in train)
    if recipe != "fast" and None in sizes:
        raise UserError(f"The {recipe} recipe needs every row's language. Write paths as en=PATH.")
    if recipe != "weight-transfer":
        return [Stage("experiment", train, dev)]
    if len(sizes) < 2:
        raise UserError("The weight-transfer recipe needs labelled data in two languages.")
    ((largest, _),) = sizes.most_common(1)
    target_dev = [each for each in dev if each.language != largest]
    source = Stage("source", [each for each in train if each.language == largest], target_dev)
    target = [each for each in train if each.language != largest]
    return [source, Stage("experiment", target, target_dev, starts_from=source)]


def jsonnet(
    recipe: str,
    stage: Stage,
    *,
    targets: list[str],
    vectors: dict[str, str],
    dictionaries: list[ProjectDictionary],
    has_synonyms: bool,
    has_lookups: bool,
) -> str:
    def path(name: str) -> str:
        return f"here + {json.dumps(name)}"

    batch_size, epochs = _schedule(stage.train)
    fields: dict[str, Any] = {"train_data_path:": path(stage.data_file("train"))}
    if stage.dev:
        fields["validation_data_path:"] = path(stage.data_file("dev"))
    if vectors:
        files = ", ".join(f"{json.dumps(code)}: {json.dumps(at)}" for code, at in vectors.items())
        fields["vectors::"] = f"{{ files: {{ {files} }} }}"
    else:
        fields["subwords::"] = path(SUBWORDS)
    if dictionaries:
        names = ", ".join(path(each.name) for each in dictionaries)
        source = json.dumps(dictionaries[0].source)
        fields["code_switching::"] = f"{{ source: {source}, dictionaries: [{names}] }}"
    if has_lookups:
        fields["names::"] = f"{{ data: {path(RESOURCES)} }}"
    fields["dataset_reader+:"] = f"{{ synonyms: {path(RESOURCES) if has_synonyms else 'null'} }}"
    model = []
    if all(tag == OUTSIDE for each in stage.train for tag in each.tags or ()):
        model.append("slot_head: null")
    if not any(each.intent for each in stage.train):
        model.append("intent_head: null")
    if len(model) == 2:
        raise UserError("The training data marks no slot and names no intent.")
    if stage.starts_from is not None:
        source = path(f"{stage.starts_from.name}.jsonnet")
        model.append(f"initializer: {{ transfer: {{ source_config: {source} }} }}")
    if model:
        fields["model+:"] = f"{{ {', '.join(model)} }}"
    fields["data_loader+:"] = f"{{ batch_size: {batch_size} }}"
    fields["trainer+:"] = f"{{ num_epochs: {epochs} }}"
    lines = [
        f"// The {recipe} recipe. Its settings are in lib/recipes.libsonnet: override them here.",
        *([f"// Target languages: {', '.join(targets)}."] if targets else []),
        *([] if stage.dev else ["// There is no dev data, so the last epoch is kept."]),
        f"local here = std.thisFile[:std.length(std.thisFile) - {len(f'{stage.name}.jsonnet')}];",
        "",
        f"(import 'lib/recipes.libsonnet').{recipe.replace('-', '_')} {{",
        *(f"  {key} {value}," for key, value in fields.items()),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _schedule(train: list[Utterance]) -> tuple[int, int]:
    """The batch size and the epochs that give small and large data enough steps."""
    sizes = Counter(each.language for each in train).values()
    rows = sum(max(size, _UPSAMPLE * max(sizes)) for size in sizes)
    batch_size = 16 if rows < 1000 else 32 if rows < 10_000 else 64
    epochs = math.ceil(_STEPS * batch_size / rows)
    return batch_size, min(max(epochs, _MIN_EPOCHS), _MAX_EPOCHS)
