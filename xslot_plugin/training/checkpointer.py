import logging
import os
import pickle
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from allennlp.common.util import is_distributed
from allennlp.training import Checkpointer
from allennlp.training.trainer import Trainer, TrainerCheckpoint

from xslot.files.atomic import atomic_write

logger = logging.getLogger(__name__)


def save_state(state: dict[str, Any], path: str | Path) -> None:
    """Saves tensors. A crash or a full disk leaves the old file, never half of the new one."""
    with atomic_write(Path(path)) as draft, draft.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # How torch reports a failed write.
            raise OSError(error.__context__ or error) from error
        file.flush()
        os.fsync(file.fileno())


@Checkpointer.register("xslot")
class SafeCheckpointer(Checkpointer):
    """Writes checkpoints whole, and recovers from the latest one that can be read."""

    def save_checkpoint(self, trainer: Trainer) -> None:
        checkpoint = trainer.get_checkpoint_state()
        if checkpoint is None:
            return
        state = checkpoint.trainer_state
        moment = state["epochs_completed"], state["batches_in_epoch_completed"]
        # The model's file is what marks a checkpoint, so it comes last.
        save_state(state, self._training_state_path(*moment))
        save_state(checkpoint.model_state, self._model_state_path(*moment))
        self._last_save_time = time.time()
        self._last_save_num_epochs_completed = moment[0]
        self._last_save_num_batches_in_epoch_completed = moment[1]
        self._remove_old_checkpoints()

    def load_checkpoint(self) -> TrainerCheckpoint | None:
        for moment in sorted(self._moments_of_all_nodes(), reverse=True):
            paths = self._model_state_path(*moment), self._training_state_path(*moment)
            try:
                # Schedulers' state is not all tensors. These files are the run's own.
                states = [torch.load(path, "cpu", weights_only=False) for path in paths]
            except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
                logger.warning("Discarding the damaged checkpoint %s: %s", paths[0], error)
                if self._is_primary:
                    self._remove_checkpoint(*moment)
            else:
                return TrainerCheckpoint(*states)
        return None

    def _moments_of_all_nodes(self) -> set[tuple[int, int]]:
        """Finds the checkpoints that every node has. A kill may come between their writes."""
        found: list[set[tuple[int, int]]] = [self._find_all_checkpoints()]
        if is_distributed():
            found *= dist.get_world_size()
            dist.all_gather_object(found, found[0])
        return set.intersection(*found)

    def _remove_checkpoint(self, epochs_completed: int, batches_in_epoch_completed: int) -> None:
        # The stock pattern for batch 1 matches batch 10 as well.
        for locate in (self._model_state_path, self._training_state_path):
            Path(locate(epochs_completed, batches_in_epoch_completed)).unlink(missing_ok=True)

    def _remove_old_checkpoints(self) -> None:
        count, age = self._keep_most_recent_by_count, self._keep_most_recent_by_age
        if count is None and age is None:
            return
        for moment in sorted(self._find_all_checkpoints(), reverse=True)[max(count or 0, 1) :]:
            written = Path(self._model_state_path(*moment)).stat().st_mtime
            if age is None or time.time() - written > age:
                self._remove_checkpoint(*moment)
