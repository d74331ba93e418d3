"""The jsonnet that `init` writes. Users' text enters it only as JSON literals."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from xslot.errors import UserError
from xslot.text.utterance import Utterance
from xslot_plugin.modules.encoders.adapter_fused import check_language_count
from xslot_plugin.scaffold.encoders import EncoderChoice
from xslot_plugin.scaffold.schedule import schedule

RECIPES = ("fast", "accurate", "adversarial", "weight-transfer")
RESOURCES = "data/resources.yml"
UNLABELLED, TAUGHT = "data/unlabelled.jsonl", "data/taught.jsonl"
SIMILAR_WORDS, TEACHER = "data/similar-words.tsv", "teacher.jsonnet"
SUBWORDS, ENCODER = "subwords", "encoder"
_ROWS_TO_CHOOSE_AN_EPOCH = 300  # With fewer in dev, the last epoch beats the one that scores best.
_ROWS_FOR_A_COLUMN = 300  # With fewer, a language does better on the shared route.


@dataclass
class Stage:
    """One config, and the data that it trains on."""

    name: str
    train: list[Utterance]
    dev: list[Utterance]
    starts_from: Stage | None = None

    def data_file(self, split: str) -> str:
        return f"data/{'' if self.name == 'experiment' else f'{self.name}-'}{split}.jsonl"


@dataclass
class Resources:
    """What a project holds beside its labelled rows."""

    targets: list[str]
    source: str | None
    vectors: dict[str, str] = field(default_factory=dict)
    dictionaries: list[str] = field(default_factory=list)
    text: str | None = None  # UNLABELLED or TAUGHT
    has_synonyms: bool = False
    has_lookups: bool = False
    encoder: EncoderChoice | None = None  # If it is fine-tuned
    has_teacher: bool = False
    translations: dict[str, list[str]] = field(default_factory=dict)  # Each split's languages
    translated_rows: int = 0


def dictionary_file(language: str) -> str:
    return f"data/dictionary-{language}.tsv"


def translations_file(split: str, language: str) -> str:
    return f"data/translations-{split}-{language}.jsonl"


def stages(recipe: str, train: list[Utterance], dev: list[Utterance]) -> list[Stage]:
    sizes = Counter(each.language for each in train)
    if recipe in ("adversarial", "weight-transfer") and None in sizes:
        raise UserError(f"The {recipe} recipe needs every row's language. Write paths as en=PATH.")
    if recipe == "adversarial":
        check_language_count(len(sizes))
    tagged = {each.language for each in train if each.slots is not None}
    if recipe == "adversarial" and tagged and (untagged := sorted(map(str, sizes.keys() - tagged))):
        raise UserError(
            f"{', '.join(untagged)}: no slots are marked, so the adversarial recipe would tag with "
            "weights that no slot trained. Mark them, or use the fast or accurate recipe."
        )
    if recipe != "weight-transfer":
        return [Stage("experiment", train, dev)]
    if len(sizes) < 2:
        raise UserError("The weight-transfer recipe needs labelled data in two languages.")
    ((largest, _),) = sizes.most_common(1)
    target_dev = [each for each in dev if each.language != largest]
    source = Stage("source", [each for each in train if each.language == largest], target_dev)
    target = [each for each in train if each.language != largest]
    return [source, Stage("experiment", target, target_dev, starts_from=source)]


def jsonnet(file_name: str, recipe: str, stage: Stage, resources: Resources) -> str:
    fields: dict[str, Any] = {"train_data_path:": _path(stage.data_file("train"))}
    if stage.dev:
        fields["validation_data_path:"] = _path(stage.data_file("dev"))
    fields |= _resource_fields(recipe, resources)
    if model := _model_fields(recipe, stage):
        fields["model+:"] = _object(model)
    plan = schedule(
        recipe, stage.train, resources.translated_rows, has_teacher=resources.has_teacher
    )
    targets = {"targets": json.dumps(resources.targets)} if resources.targets else {}
    fields["data_loader+:"] = _object(plan.loader_options)
    trainer: dict[str, Any] = {"num_epochs": plan.epochs}
    is_tuned = recipe == "accurate" or resources.has_teacher
    if is_tuned and 0 < len(stage.dev) < _ROWS_TO_CHOOSE_AN_EPOCH:
        trainer["validation_start"] = 1
    fields["trainer+:"] = _object(trainer | targets)
    lines = [
        f"// The {recipe} recipe. Its settings are in lib/recipes.libsonnet: override them here.",
        *([] if stage.dev else ["// There is no dev data, so the last epoch is kept."]),
        f"local here = std.thisFile[:std.length(std.thisFile) - {len(file_name)}];",
        "",
        f"(import 'lib/recipes.libsonnet').{recipe.replace('-', '_')} {{",
        *(f"  {key} {value}," for key, value in fields.items()),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _resource_fields(recipe: str, resources: Resources) -> dict[str, str]:
    fields = {}
    if recipe == "accurate" and resources.encoder is not None:
        fields["encoder_name::"] = _path(ENCODER)
        fields["encoder_rate::"] = f"{resources.encoder.rate:.2g}"
        fields["anchor_weight::"] = str(int(resources.encoder.aligns_sentences))
    elif resources.vectors:
        fields["vectors::"] = _object({"files": json.dumps(resources.vectors)})
    else:
        fields["subwords::"] = _path(SUBWORDS)
    if recipe == "fast" and resources.has_teacher:
        paths = {"source_config": _path(TEACHER), "similar_words": _path(SIMILAR_WORDS)}
        fields["teacher::"] = _object(paths | {"source": json.dumps(resources.source)})
    if resources.dictionaries:
        names = ", ".join(map(_path, resources.dictionaries))
        switching = {"source": json.dumps(resources.source), "dictionaries": f"[{names}]"}
        fields["code_switching::"] = _object(switching)
    if resources.text is not None:
        fields["taught::" if resources.text == TAUGHT else "unlabelled::"] = _path(resources.text)
    for split, languages in resources.translations.items():
        files = _object(
            {json.dumps(code): _path(translations_file(split, code)) for code in languages}
        )
        fields |= (
            {"translations::": files}
            if split == "train"
            else {"projection::": _object({"dev": files})}
        )
    if resources.has_lookups:
        fields["names::"] = _object({"data": _path(RESOURCES)})
    synonyms = _path(RESOURCES) if resources.has_synonyms else "null"
    return fields | {"dataset_reader+:": _object({"synonyms": synonyms})}


def _model_fields(recipe: str, stage: Stage) -> dict[str, str]:
    model = {}
    if not any(each.slots for each in stage.train):
        model["slot_head"] = "null"
    if not any(each.intent for each in stage.train):
        model["intent_head"] = "null"
    if len(model) == 2:
        raise UserError("The training data marks no slot and names no intent.")
    sizes = Counter(str(each.language) for each in stage.train)
    enough = min(_ROWS_FOR_A_COLUMN, max(sizes.values()))
    if recipe == "adversarial" and (few := sorted(code for code in sizes if sizes[code] < enough)):
        model["encoder+"] = _object({"shared_languages": json.dumps(few)})
    if stage.starts_from is not None:
        source = _object({"source_config": _path(f"{stage.starts_from.name}.jsonnet")})
        model["initializer"] = _object({"transfer": source})
    return model


def _path(name: str) -> str:
    return f"here + {json.dumps(name)}"


def _object(fields: dict[str, Any]) -> str:
    return f"{{ {', '.join(f'{key}: {value}' for key, value in fields.items())} }}"
