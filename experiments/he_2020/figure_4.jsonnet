// Figure 4, with four of its seven Spanish sizes.
local common = import 'common.libsonnet';
local spanish = [10, 50, 200, 1000];
local sizes(english) = {
  language: 'es',
  rows: spanish,
  overrides: { [std.toString(n)]: common.schedule(if english == 0 then n else 2 * std.max(n, english)) for n in spanish },
};

{
  metrics: ['slot_f1_es'],
  baseline: 'no English',
  variants: [{ name: 'no English', config: common.baseline, sizes: sizes(0) }] + [
    {
      name: '%d English rows' % english,
      config: common.full + { data_loader+: { sample: { en: english }, upsample: 1.0 } },
      sizes: sizes(english),
    }
    for english in [100, 1000, 10000]
  ],
}
