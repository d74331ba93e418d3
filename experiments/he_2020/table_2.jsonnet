// Table II: what each part of the model adds.
local common = import 'common.libsonnet';
local ablation(name, change, es, en) = {
  name: name,
  config: common.full + change,
  baseline: 'full',
  published: { slot_f1_es: es, slot_f1_en: en },
};
local headline = { seeds: [1, 2, 3] };

{
  metrics: ['slot_f1_es', 'slot_f1_en'],
  variants: [
    { name: 'Spanish baseline without CRF', config: common.baseline + common.without_crf, published: { slot_f1_es: 84.77 } },
    headline { name: 'Spanish baseline', config: common.baseline, baseline: 'full', published: { slot_f1_es: 86.05 } },
    { name: 'English baseline without CRF', config: common.baseline_en + common.without_crf, published: { slot_f1_en: 94.85 } },
    headline { name: 'English baseline', config: common.baseline_en, baseline: 'full', published: { slot_f1_en: 95.49 } },
    ablation('without CRF', common.without_crf, 86.12, 95.35),
    ablation('without adapters', { model+: { encoder+: { adapter: 'xslot_concat' } } }, 86.58, 95.69),
    headline + ablation('without discriminator', common.without_discriminator, 86.98, 95.93),
    headline + ablation('full', {}, 88.14, 96.05),
  ],
}
