from collections import defaultdict
from collections.abc import Callable
from typing import Any

Mend = Callable[[Any], None]
MENDS: dict[str, list[Mend]] = defaultdict(list)


def mends(*module_names: str) -> Callable[[Mend], Mend]:
    def register(mend: Mend) -> Mend:
        for name in module_names:
            MENDS[f"allennlp.{name}"].append(mend)
        return mend

    return register
