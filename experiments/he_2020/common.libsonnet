// He et al. 2020 on short schedules. `full.jsonnet` and `baseline.jsonnet` have the published one.

// A quarter of the quick schedule's rows: English about 1.4 times over, and Spanish 6 times.
local brief = {
  data_loader+: { batch_size: 64, max_rows: 14400, upsample: 0.5 },
  trainer+: { num_epochs: 3 },
};

{
  full: (import '../../training_configs/adversarial/full_quick.jsonnet') + brief,
  baseline: import '../../training_configs/adversarial/baseline_quick.jsonnet',
  baseline_en: (import '../../training_configs/adversarial/baseline_en_quick.jsonnet') + brief,
  zero_shot: import '../../training_configs/adversarial/zero_shot_quick.jsonnet',
  without_crf: { model+: { slot_head+: { type: 'xslot_softmax' } } },
  without_discriminator: { model+: { discriminator: null } },
}
