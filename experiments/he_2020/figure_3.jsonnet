// Figure 3: sharing one level alone, with no discriminator.
local common = import 'common.libsonnet';
local levels = ['chars', 'aligned', 'encoder', 'crf'];

{
  metrics: ['slot_f1_es'],
  baseline: 'baseline',
  variants: [{ name: 'baseline', config: common.baseline, seeds: [1, 2, 3] }] + [
    {
      name: 'only ' + level,
      config: common.full + common.without_discriminator + { share:: { [each]: each == level for each in levels } },
    }
    for level in levels
  ],
}
