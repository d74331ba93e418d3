// He et al. 2020 on the quick schedules. `full.jsonnet` and `baseline.jsonnet` have the published one.
{
  full: import '../../training_configs/adversarial/full_quick.jsonnet',
  baseline: import '../../training_configs/adversarial/baseline_quick.jsonnet',
  baseline_en: import '../../training_configs/adversarial/baseline_en_quick.jsonnet',
  zero_shot: import '../../training_configs/adversarial/zero_shot_quick.jsonnet',
  without_crf: { model+: { slot_head+: { type: 'xslot_softmax' } } },
  without_discriminator: { model+: { discriminator: null } },

  // Small samples need more epochs, and smaller batches, to take enough steps.
  schedule(rows):: {
    local batch_size = if rows < 5000 then std.min(std.ceil(rows / 25), 32) else 128,
    'data_loader.batch_size': batch_size,
    'trainer.num_epochs': std.clamp(std.ceil(600 * batch_size / rows), 4, 20),
  },
}
