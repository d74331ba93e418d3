// Table V: Spanish with no Spanish labels. With no English rows either, the model is untrained.
local common = import 'common.libsonnet';
local english = [100, 1000, 10000];

{
  seeds: [1, 2, 3],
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
      sizes: { language: 'en', rows: english, overrides: { [std.toString(n)]: common.schedule(n) for n in english } },
    },
  ],
}
