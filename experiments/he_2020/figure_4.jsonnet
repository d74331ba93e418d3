// Figure 4, at three of its Spanish sizes. Every model's epoch is chosen on Spanish dev.
local common = import 'common.libsonnet';
local spanish = [10, 100, 1000];
// The smaller language is repeated up to this share of the larger.
local upsample = 0.25;
// About 300 steps at each size.
local schedule(en, es) = {
  local rows = if en == 0 then es else std.max(en + es, (1 + upsample) * std.max(en, es)),
  local batch_size = std.min(std.ceil(rows / 25), if rows < 5000 then 32 else 64),
  'data_loader.batch_size': batch_size,
  'trainer.num_epochs': std.min(std.ceil(300 * batch_size / rows), 20),
};
local sizes(english) = {
  language: 'es',
  rows: spanish,
  overrides: { [std.toString(n)]: schedule(english, n) for n in spanish },
};
local scored_in_spanish = { [key]: common.baseline[key] for key in ['validation_data_path', 'test_data_path'] };

{
  metrics: ['slot_f1_es'],
  baseline: 'no English',
  variants: [{ name: 'no English', config: common.baseline, sizes: sizes(0) }] + [
    {
      name: '%d English rows' % english,
      config: common.full + scored_in_spanish + { data_loader+: { sample: { en: english }, upsample: upsample } },
      sizes: sizes(english),
    }
    for english in [100, 1000, 10000]
  ],
}
