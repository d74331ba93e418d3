from typing import Any

from xslot_plugin.data.errors import UserError


def load_pretrained(loader: str, name: str) -> Any:
    """Calls `transformers.<loader>.from_pretrained` on a model's name or folder."""
    import transformers  # Slow, and most models do without it.

    try:
        return getattr(transformers, loader).from_pretrained(name)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(
            f"The encoder {name!r} could not be loaded. Check its name and the network, or name "
            f"a folder that holds it. ({cause})"
        ) from error
