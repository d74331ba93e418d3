// Figure 4: learning curves. Every model's epoch is chosen on Spanish dev.
local common = import 'common.libsonnet';
local spanish = [10, 20, 50, 100, 200, 500, 1000];
local sizes(english) = {
  language: 'es',
  rows: spanish,
  overrides: { [std.toString(n)]: common.schedule(if english == 0 then n else 2 * std.max(n, english)) for n in spanish },
};
local scored_in_spanish = { [key]: common.baseline[key] for key in ['validation_data_path', 'test_data_path'] };

{
  seeds: [1, 2, 3],
  metrics: ['slot_f1_es'],
  baseline: 'no English',
  variants: [{ name: 'no English', config: common.baseline, sizes: sizes(0) }] + [
    {
      name: '%d English rows' % english,
      config: common.full + scored_in_spanish + { data_loader+: { sample: { en: english }, upsample: 1.0 } },
      sizes: sizes(english),
    }
    for english in [100, 1000, 10000]
  ],
}
