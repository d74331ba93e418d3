"""Finds the classes that a config will build, as AllenNLP resolves them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, get_args, get_origin

from allennlp.commands.train import TrainModel
from allennlp.common import FromParams, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.from_params import infer_constructor_params, is_base_registrable

Place = tuple[str | int, ...]  # The keys that lead to a value of a config.


class Part(NamedTuple):
    place: Place
    cls: type


def parts_of(config: dict[str, Any]) -> list[Part]:
    """Gives each component of a training config, before those that it holds."""
    return list(_parts(config, TrainModel, ()))


def class_of(section: Any, base: type) -> type | None:
    """Gives the class that a section names, or None if it names none that can be found."""
    return _resolve(section, base)[0]


def is_a(section: Any, base: type, wanted: type) -> bool:
    """Tells whether a section of the kind `base` builds `wanted`, or a subclass of it."""
    return issubclass(class_of(section, base) or object, wanted)


def is_ours(cls: type) -> bool:
    """Tells whether the class is one of the plugin's, or extends one."""
    return any(package_of(each) == "xslot_plugin" for each in cls.__mro__)


def package_of(cls: type) -> str:
    return cls.__module__.partition(".")[0]


def strings_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    for key, child in _children(value):
        yield from strings_in(child, (*place, key))


def _children(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else []


def _resolve(section: Any, base: Any) -> tuple[type | None, str | None]:
    if not isinstance(section, str | dict):
        return None, None
    # AllenNLP builds such a class as it is. A lookup under it would make it expect a "type".
    if base not in Registrable._registry and not is_base_registrable(base):
        return base, None
    name = section if isinstance(section, str) else section.get("type", base.default_implementation)
    try:
        return base.resolve_class_name(name) if isinstance(name, str) else (base, None)
    except ConfigurationError:  # AllenNLP reports it when it builds the part.
        return None, None


def _parts(value: Any, annotation: Any, place: Place) -> Iterator[Part]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, FromParams):
        cls, constructor = _resolve(value, annotation)
        if cls is not None:
            yield Part(place, cls)
        if cls is not None and issubclass(cls, FromParams) and isinstance(value, dict):
            options = infer_constructor_params(cls, constructor and getattr(cls, constructor))
            for name in value.keys() & options.keys():
                yield from _parts(value[name], options[name].annotation, (*place, name))
    elif isinstance(origin, type) and hasattr(origin, "__iter__"):
        for key, child in _children(value):
            for argument in arguments:
                yield from _parts(child, argument, (*place, key))
    else:  # Lazy, Optional and Union
        for argument in arguments:
            yield from _parts(value, argument, place)
