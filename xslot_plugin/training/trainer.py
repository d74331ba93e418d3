import json
import logging
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from allennlp.common import Tqdm
from allennlp.common.util import lazy_groups_of, peak_cpu_memory, peak_gpu_memory
from allennlp.data import TensorDict
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import Checkpointer, GradientDescentTrainer, Trainer
from allennlp.training.callbacks import ConsoleLoggerCallback, TrainerCallback
from allennlp.training.trainer import TrainerCheckpoint
from torch import Tensor

from xslot.errors import UserError
from xslot.text.languages import normalize_language
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.models.joint import JointModel
from xslot_plugin.models.scored import ScoredModel
from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.modules.cpu.memory import tuned_memory
from xslot_plugin.modules.cpu.precision import use_bfloat16
from xslot_plugin.modules.embedders.transformer import TransformerEmbedder
from xslot_plugin.training.checkpointer import save_state
from xslot_plugin.training.cuda_graphs import GraphedSteps, can_replay

logger = logging.getLogger(__name__)

TARGETS = "target_languages"  # In metrics.json


@Trainer.register("xslot", constructor="from_partial_objects")
class FastTrainer(GradientDescentTrainer):
    """The stock trainer and its options, with steps that wait for no device and recover exactly.

    `precision` is "auto", "float32" or "bfloat16".
    `targets` are languages to name at the end, if no labels measured them.
    `validation_start` is the share of the epochs that pass before dev is first scored.
    `cuda_graphs` replays steps on a GPU, where the model and the callbacks allow it.
    """

    _num_epochs: int
    _total_batches_completed: int

    def __init__(
        self,
        *args: Any,
        precision: str = "auto",
        targets: list[str] | None = None,
        validation_start: float = 0.0,
        cuda_graphs: bool = False,
        **kwargs: Any,
    ) -> None:
        self._refuse_unknown_options(kwargs)
        if kwargs.pop("use_amp", False):
            precision = "bfloat16"
        if kwargs.get("patience") is None:  # This never runs out either, and draws no warning.
            kwargs["patience"] = sys.maxsize
        super().__init__(*args, **kwargs)
        if self._distributed and not isinstance(self.data_loader, UtteranceLoader):
            raise UserError('Distributed, the "xslot" trainer needs the "xslot" data loader.')
        has_transformer = any(isinstance(e, TransformerEmbedder) for e in self.model.modules())
        # On a GPU, the casts cost a smaller network more than they save.
        is_worthwhile = has_transformer or precision != "auto" or self.cuda_device.type == "cpu"
        self._bfloat16 = use_bfloat16(precision, self.cuda_device) and is_worthwhile
        self._validates_in_bfloat16 = self._bfloat16 and has_transformer
        logger.info("Training in %s", "bfloat16" if self._bfloat16 else "float32")
        self._validation_start = min(validation_start, 1)
        self._seed = torch.initial_seed()
        self.targets = list(filter(None, map(normalize_language, targets or ())))
        # Reading a loss makes the host wait, so it is done only for callbacks that may want it.
        idle = (TrainerCallback.on_batch, ConsoleLoggerCallback.on_batch)
        self._reports_batches = any(type(each).on_batch not in idle for each in self._callbacks)
        self._epoch_loss = torch.zeros((), device=self.cuda_device)
        self._weights = list(self.model.parameters())
        self._fuse_optimizer()
        if not isinstance(self.model, ScoredModel):  # Ours have decided for themselves.
            accelerate(self.model)
        if type(self.model) is JointModel:  # It plans a batch on the host, and then moves it.
            for loader in (self.data_loader, self._validation_data_loader):
                if isinstance(loader, UtteranceLoader):
                    loader.set_target_device(torch.device("cpu"))
        self.show_progress: Callable[[float], object] = lambda epochs: None
        self._graphed = None
        if cuda_graphs and self._can_use_graphs():
            self._graphed = GraphedSteps(self.model, bfloat16=self._bfloat16)

    def _can_use_graphs(self) -> bool:
        return (
            self.cuda_device.type == "cuda"
            and isinstance(self.data_loader, UtteranceLoader)
            and self._num_gradient_accumulation_steps == 1
            and not (self._distributed or self._reports_batches or self._has_sparse_gradients)
            and all(type(e).on_backward is TrainerCallback.on_backward for e in self._callbacks)
            and can_replay(self.model)
        )

    def train(self) -> dict[str, Any]:
        with tuned_memory():
            metrics = super().train()
        if "epoch" not in metrics:  # Recovered after its last epoch.
            last = Path(self._serialization_dir, f"metrics_epoch_{self._num_epochs - 1}.json")
            metrics = (json.loads(last.read_text()) if last.exists() else {}) | metrics
        if self.targets:
            metrics[TARGETS] = self.targets
        if self._distributed:  # Only the first process goes on to the test data, with all of it.
            dist.destroy_process_group()
        return metrics

    def _train_epoch(self, epoch: int) -> dict[str, float]:
        if isinstance(self.data_loader, UtteranceLoader):
            self.data_loader.epoch = epoch
        if epoch < self._start_after_epochs_completed:
            return {}
        if self._validation_start:
            self._should_validate_this_epoch = (
                epoch + 1 >= self._validation_start * self._num_epochs
            )
            self._metric_tracker._epoch_number = epoch  # It counts only the epochs that it sees.
        logger.info("Epoch %d/%d", epoch, self._num_epochs - 1)
        if epoch == self._start_after_epochs_completed:
            self._batches_in_epoch_completed = self._start_after_batches_in_epoch_completed
        done = self._batches_in_epoch_completed
        self._pytorch_model.train()
        if not done:
            self._epoch_loss.zero_()
        total, groups = self._batch_groups(skip=done)
        for steps, group in enumerate(groups, start=done + 1):
            outputs, loss, grad_norm = self._step(group)
            self._epoch_loss += loss
            self.show_progress(epoch + steps / (total or math.inf))
            if self._reports_batches:
                metrics = {"batch_loss": loss.item(), "loss": self._epoch_loss.item() / steps}
                for callback in self._callbacks:
                    callback.on_batch(
                        self,
                        group,
                        outputs,
                        self.model.get_metrics() | metrics,
                        epoch,
                        self._batches_in_epoch_completed,
                        is_training=True,
                        is_primary=self._primary,
                        batch_grad_norm=None if grad_norm is None else float(grad_norm),
                    )
            if self._checkpointer is not None:
                self._checkpointer.maybe_save_checkpoint(
                    self, self._epochs_completed, self._batches_in_epoch_completed
                )
        steps = dist_reduce_sum(self._batches_in_epoch_completed)
        mean_loss = dist_reduce_sum(self._epoch_loss).item() / max(steps, 1)
        if not math.isfinite(mean_loss):
            raise UserError(f"The loss is {mean_loss} in epoch {epoch}. Lower the learning rate.")
        return self.model.get_metrics(reset=True) | {"loss": mean_loss} | _memory_metrics()

    def _batch_groups(self, skip: int) -> tuple[int | None, Iterable[list[TensorDict]]]:
        size = self._num_gradient_accumulation_steps
        try:
            total = math.ceil(len(self.data_loader) / size)
        except TypeError:
            total = None
        groups = islice(lazy_groups_of(self.data_loader, size), skip, None)
        return total, Tqdm.tqdm(groups, total=total, initial=skip, disable=not self._primary)

    def _step(
        self, group: list[TensorDict]
    ) -> tuple[list[dict[str, Any]], Tensor, Tensor | float | None]:
        step = self._total_batches_completed + 1
        self._seed_step(step)
        if self._graphed is None:
            outputs = self._backward(group)
        else:
            outputs = [{"loss": self._graphed(group[0])}]
        grad_norm = self.rescale_gradients()
        self.clip_gradient()
        for scheduler in filter(None, (self._learning_rate_scheduler, self._momentum_scheduler)):
            scheduler.step_batch(step)
        self.optimizer.step()
        if self._moving_average is not None:
            self._moving_average.apply(step)
        self._batches_in_epoch_completed += 1
        self._total_batches_completed = step
        return outputs, torch.stack([each["loss"].detach() for each in outputs]).mean(), grad_norm

    def _backward(self, group: list[TensorDict]) -> list[dict[str, Any]]:
        self.optimizer.zero_grad()
        outputs = []
        for batch in group:
            with torch.autocast(self.cuda_device.type, torch.bfloat16, enabled=self._bfloat16):
                outputs.append(self.batch_outputs(batch, for_training=True))
            done = False
            for callback in self._callbacks:
                done |= callback.on_backward(self, outputs[-1], done)
            if not done:
                (outputs[-1]["loss"] / len(group)).backward()
        return outputs

    def rescale_gradients(self) -> Tensor | float | None:
        """Leaves the norm on the device, where the stock method fetches it."""
        if isinstance(self._grad_norm, bool) or self._has_sparse_gradients:
            return super().rescale_gradients()
        return torch.nn.utils.clip_grad_norm_(self._weights, self._grad_norm, foreach=True)

    def _seed_step(self, step: int) -> None:
        """Seeds dropout from the step alone, so that a recovered run repeats an unbroken one."""
        seed = hash((self._seed, self._rank, step)) % 2**63
        torch.default_generator.manual_seed(seed)
        if self.cuda_device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def _validation_loss(self, epoch: int) -> tuple[float, None, int]:
        """Runs outside DDP, so processes with uneven shards need not keep step."""
        self.model.eval()
        losses, device = [], self.cuda_device.type
        with self.averaged_weights():
            for batch in Tqdm.tqdm(self._validation_data_loader, disable=not self._primary):
                with torch.autocast(device, torch.bfloat16, enabled=self._validates_in_bfloat16):
                    output = self.model(**batch)
                if "loss" in output:
                    losses.append(output["loss"].item())
                for callback in self._callbacks if self._reports_batches else ():
                    callback.on_batch(
                        self,
                        [batch],
                        [output],
                        self.model.get_metrics() | {"loss": sum(losses) / max(len(losses), 1)},
                        epoch,
                        len(losses),
                        is_training=False,
                        is_primary=self._primary,
                    )
        return float(sum(losses)), None, len(losses)

    def get_checkpoint_state(self) -> TrainerCheckpoint | None:
        """Adds all that a run needs to go on when every other file is missing or damaged."""
        checkpoint = super().get_checkpoint_state()
        if checkpoint is not None:
            state = checkpoint.trainer_state
            state["total_batches_completed"] = self._total_batches_completed
            state["epoch_loss"] = self._epoch_loss.item()
            state["language_guesses"] = getattr(self.model, "language_guesses", None)
            is_best = self._metric_tracker.is_best_so_far() and not self._batches_in_epoch_completed
            if self._best_model_filename is not None and not is_best:
                state["best_weights"] = torch.load(self._best_model_filename, "cpu", mmap=True)
        return checkpoint

    def _maybe_restore_checkpoint(self) -> None:
        checkpoint = self._checkpointer and self._checkpointer.load_checkpoint()
        if not checkpoint:
            return
        with _already_loaded(self._checkpointer, checkpoint):
            super()._maybe_restore_checkpoint()
        state = checkpoint.trainer_state
        self._total_batches_completed = state["total_batches_completed"]
        self._epoch_loss.fill_(state.get("epoch_loss", 0))
        if state.get("language_guesses") is not None:
            self.model.language_guesses = state["language_guesses"]
        if self._start_after_epochs_completed:
            self._best_model_filename = str(Path(self._serialization_dir) / "best.th")
            if self._primary:
                with self.averaged_weights():
                    best = state.get("best_weights") or self.model.state_dict()
                    save_state(best, self._best_model_filename)
        if self._metric_tracker.should_stop_early():
            self._num_epochs = self._start_after_epochs_completed

    def _save_model_state(self, path: str) -> None:
        save_state(self.model.state_dict(), path)

    @contextmanager
    def averaged_weights(self) -> Iterator[None]:
        if self._moving_average is not None:
            self._moving_average.assign_average_value()
        try:
            yield
        finally:
            if self._moving_average is not None:
                self._moving_average.restore()

    def _fuse_optimizer(self) -> None:
        """Adam's update in one kernel. AllenNLP's wrappers have no option for it."""
        modules = self.model.modules()
        self._has_sparse_gradients = any(getattr(each, "sparse", False) for each in modules)
        if isinstance(self.optimizer, torch.optim.Adam) and not self._has_sparse_gradients:
            for group in self.optimizer.param_groups:
                group["fused"] = True

    @staticmethod
    def _refuse_unknown_options(options: dict[str, Any]) -> None:
        """Refuses misspelt options, which the stock trainer swallows."""
        known = GradientDescentTrainer.__init__.__code__.co_varnames
        if unknown := sorted(options.keys() - set(known)):
            raise UserError(f"The trainer has no option {', '.join(unknown)}.")


@contextmanager
def _already_loaded(checkpointer: Checkpointer, checkpoint: TrainerCheckpoint) -> Iterator[None]:
    """Lets the stock code restore a checkpoint without reading it again."""
    checkpointer.load_checkpoint = lambda: checkpoint
    try:
        yield
    finally:
        del checkpointer.load_checkpoint


def _memory_metrics() -> dict[str, float]:
    peaks = {"worker": peak_cpu_memory(), "gpu": peak_gpu_memory()}
    return {
        f"{kind}_{number}_memory_MB": peak / 2**20
        for kind, by_number in peaks.items()
        for number, peak in by_number.items()
    }
