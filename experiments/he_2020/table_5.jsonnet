// Table V: Spanish with no Spanish labels. With no English rows either, the model is untrained.
local common = import 'common.libsonnet';
local english = [100, 1000, 10000];
// Small samples need more epochs, and smaller batches, to take enough steps.
local schedule(rows) = {
  local batch_size = if rows < 5000 then std.min(std.ceil(rows / 25), 32) else 128,
  'data_loader.batch_size': batch_size,
  'trainer.num_epochs': std.clamp(std.ceil(600 * batch_size / rows), 4, 20),
};

{
  metrics: ['slot_f1_es'],
  variants: [
    {
      name: 'untrained',
      config: common.zero_shot + { data_loader+: { sample: { en: 1000 } }, trainer+: { num_epochs: 2, optimizer+: { lr: 0 } } },
      published: { slot_f1_es: 6.48 },
    },
    {
      name: 'English only',
      config: common.zero_shot,
      sizes: { language: 'en', rows: english, overrides: { [std.toString(n)]: schedule(n) for n in english } },
    },
  ],
}
