"""Changes to AllenNLP's modules, made in memory as each is imported. Each states its reason."""

import difflib
import functools
import tarfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from xslot_compat.archives import CheckedArchive, naming_damage
from xslot_compat.failures import call_plainly, exiting_plainly
from xslot_compat.imports import View
from xslot_compat.registry import Names

Mend = Callable[[Any], None]
MENDS: dict[str, list[Mend]] = defaultdict(list)


def mends(*module_names: str) -> Callable[[Mend], Mend]:
    def register(mend: Mend) -> Mend:
        for name in module_names:
            MENDS[f"allennlp.{name}"].append(mend)
        return mend

    return register


@mends("common.plugins")
def register_plugin(plugins: Any) -> None:
    """Installing xslot is enough to register it. Stock components load on demand instead."""
    others = [name for name in plugins.DEFAULT_PLUGINS if name != "allennlp_models"]
    plugins.DEFAULT_PLUGINS = (*others, "xslot_plugin")
    import_all = plugins.import_module_and_submodules

    def import_plugin(name: str, exclude: set[str] | None = None) -> None:
        if name != "allennlp":
            import_all(name, exclude)

    plugins.import_module_and_submodules = import_plugin


@mends("common.registrable")
def resolve_names_on_demand(registrable: Any) -> None:
    """Stock names such as `crf_tagger` resolve though start-up no longer imports them."""
    base = registrable.Registrable
    list_available = base.list_available.__func__
    resolve = base.resolve_class_name.__func__

    def resolve_class_name(cls: Any, name: str) -> Any:
        if name not in base._registry[cls]:
            cls.list_available().__contains__(name)
        return resolve(cls, name)

    base.list_available = classmethod(lambda cls: Names(lambda: list_available(cls)))
    base.resolve_class_name = classmethod(resolve_class_name)


@mends("common.registrable")
def suggest_without_nltk(registrable: Any) -> None:
    """The message for a misspelt name needs nltk."""
    registrable._get_suggestion = lambda name, available: next(
        iter(difflib.get_close_matches(name, available)), None
    )


@mends("training.learning_rate_schedulers.pytorch_lr_schedulers")
def drop_verbose_argument(schedulers: Any) -> None:
    """torch's `ReduceLROnPlateau` no longer takes `verbose`."""
    torch = schedulers.torch

    def reduce_on_plateau(*args: Any, verbose: bool = False, **kwargs: Any) -> Any:
        return torch.optim.lr_scheduler.ReduceLROnPlateau(*args, **kwargs)

    lr_scheduler = View(torch.optim.lr_scheduler, ReduceLROnPlateau=reduce_on_plateau)
    schedulers.torch = View(torch, optim=View(torch.optim, lr_scheduler=lr_scheduler))


@mends("training.checkpointer")
def load_scheduler_state(checkpointer: Any) -> None:
    """A run's own checkpoints hold scheduler objects, which `torch.load` now refuses by default.

    Archives are loaded elsewhere, and stay limited to tensors.
    """
    torch = checkpointer.torch
    checkpointer.torch = View(torch, load=functools.partial(torch.load, weights_only=False))


@mends("training.moving_average")
def keep_averaging_after_recovery(module: Any) -> None:
    """A recovered moving average would follow the checkpoint's copy of the weights."""

    def load_state_dict(self: Any, state_dict: dict[str, Any]) -> None:
        for name, shadow in self._shadows.items():
            shadow.copy_(state_dict["shadows"][name])

    module.MovingAverage.load_state_dict = load_state_dict
    module.MovingAverage.state_dict = lambda self: {"shadows": self._shadows}


@mends("training.gradient_descent_trainer", "nn.parallel.ddp_accelerator")
def clip_sparse_gradients(module: Any) -> None:
    """torch's clipping no longer takes sparse gradients, so it is given their stored values."""
    torch = module.torch

    def on_stored_values(clip: Callable[..., Any]) -> Callable[..., Any]:
        def dense(parameter: Any) -> Any:
            if not parameter.grad.is_sparse:
                return parameter
            parameter.grad = parameter.grad.coalesce()
            holder = torch.empty_like(parameter.grad.values())
            holder.grad = parameter.grad.values()
            return holder

        return lambda parameters, limit: clip([dense(each) for each in parameters], limit)

    module.clip_grad_norm_ = on_stored_values(module.clip_grad_norm_)
    utils = View(torch.nn.utils, clip_grad_value_=on_stored_values(torch.nn.utils.clip_grad_value_))
    module.torch = View(torch, nn=View(torch.nn, utils=utils))


@mends("models.archival")
def check_archives(archival: Any) -> None:
    """An archive could write anywhere, load with changed bytes, or fail deep inside gzip."""
    # Weights barely compress, so be quick.
    archival.tarfile = View(tarfile, open=functools.partial(CheckedArchive.open, compresslevel=1))
    load_archive, extracted_archive = archival.load_archive, archival.extracted_archive

    @functools.wraps(load_archive)
    def load(archive_file: Any, *args: Any, **kwargs: Any) -> Any:
        with naming_damage(archive_file):
            return load_archive(archive_file, *args, **kwargs)

    @contextmanager
    def extracted(archive_file: Any, cleanup: bool = True) -> Iterator[str]:
        with ExitStack() as stack:
            with naming_damage(archive_file):
                folder = stack.enter_context(extracted_archive(archive_file, cleanup))
            yield folder

    archival.load_archive, archival.extracted_archive = load, extracted


@mends("models.archival")
def check_the_format_first(archival: Any) -> None:
    """A newer archive may name parts that we lack, and that error would hide the cause."""
    load_readers = archival._load_dataset_readers

    def load(config: Any, serialization_dir: Any) -> Any:
        if Path(serialization_dir, "xslot", "format.json").exists():
            from xslot_plugin.data.store import open_store

            open_store(serialization_dir)
        return load_readers(config, serialization_dir)

    archival._load_dataset_readers = load


@mends("commands.train")
def write_archives_whole(train: Any) -> None:
    """A kill or a full disk would leave half an archive, perhaps in the place of a good one."""
    archive_model = train.archive_model

    def archive(serialization_dir: Any, **kwargs: Any) -> None:
        from xslot_plugin.data.store import written_whole

        with written_whole(Path(serialization_dir, "model.tar.gz")) as draft:
            archive_model(serialization_dir, archive_path=draft, **kwargs)

    train.archive_model = archive


@mends("data.vocabulary")
def keep_carriage_returns(vocabulary: Any) -> None:
    """A token that ends in a carriage return loses it, unless only true CRLF files are split so."""

    def split(text: str) -> list[str]:
        return text.split("\r\n" if text.count("\r\n") == text.count("\n") else "\n")

    vocabulary._NEW_LINE_REGEX = SimpleNamespace(split=split)


@mends("training.metrics.span_based_f1_measure")
def sum_span_counts(module: Any) -> None:
    """`SpanBasedF1Measure` raises when distributed. Its counts are summed when an epoch ends."""
    import torch.distributed as dist

    is_distributed, module.is_distributed = module.is_distributed, lambda: False
    local_metric = module.SpanBasedF1Measure.get_metric

    def get_metric(self: Any, reset: bool = False) -> dict[str, float]:
        if reset and is_distributed():
            for counts in (self._true_positives, self._false_positives, self._false_negatives):
                gathered: list[Any] = [None] * dist.get_world_size()
                dist.all_gather_object(gathered, Counter(counts))
                counts.update(sum(gathered, Counter()))
        return local_metric(self, reset)

    module.SpanBasedF1Measure.get_metric = get_metric


@mends("commands.train")
def prepare_xslot_runs(train: Any) -> None:
    """Stock defaults leak dev data into the vocabulary and leave our files out of the archive."""
    train_model, create = train.train_model, train.training_util.create_serialization_dir

    def open_folder(*args: Any) -> None:
        from xslot_plugin.training.run_folder import open_run_folder

        open_run_folder(create, *args)

    @functools.wraps(train_model)
    def train_to_the_end(params: Any, serialization_dir: Any, *args: Any, **kwargs: Any) -> Any:
        from xslot_plugin.training.unmeasured import name_unmeasured_targets

        model = train_model(params, serialization_dir, *args, **kwargs)
        name_unmeasured_targets(serialization_dir)
        return model

    train.training_util = View(train.training_util, create_serialization_dir=open_folder)
    train.train_model = train_to_the_end


@mends("commands.predict")
def let_predictors_read_files(predict: Any) -> None:
    """`predict` drops blank lines and decodes only UTF-8, so a predictor may bring a manager."""
    stock = predict._PredictManager

    def choose(cls: type, predictor: Any = None, *args: Any, **kwargs: Any) -> Any:
        own = getattr(predictor, "predict_manager", None)
        return object.__new__(cls) if own is None else own(*args, **kwargs)

    stock.__new__ = choose


@mends("commands")
def report_mistakes_plainly(commands: Any) -> None:
    """A mistake in a user's file is no crash of ours: its message needs no traceback."""
    commands.main = exiting_plainly()(commands.main)


@mends("commands.train")
def report_workers_mistakes_plainly(train: Any) -> None:
    """The same, in the processes of a distributed run."""
    mp = train.mp

    def spawn(worker: Any, args: Any, nprocs: int) -> None:
        try:
            mp.spawn(call_plainly, args=(worker, *args), nprocs=nprocs)
        except mp.ProcessExitedException as error:
            vars(error)["is_user_error"] = True
            raise

    train.mp = View(mp, spawn=spawn)
