// Table III: other ways to help Spanish. Our transformer, trained on Spanish alone, is its BERT row.
local common = import 'common.libsonnet';
local data = import '../../training_configs/adversarial/schuster.libsonnet';
// Fine-tuning needs both languages' vectors in both models.
local both = { vectors:: data(['en', 'es']).vectors };

{
  metrics: ['slot_f1_es'],
  baseline: 'baseline',
  variants: [
    { name: 'baseline', config: common.baseline, seeds: [1, 2, 3], published: { slot_f1_es: 86.05 } },
    { name: 'English source', config: common.baseline_en + both },
    { name: 'fine-tuned', config: common.baseline + both, starts_from: 'English source' },
    {
      name: 'transformer',
      config: (import '../../xslot_plugin/jsonnet/recipes.libsonnet').accurate + data(['es']) + {
        encoder_name:: 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2',
        data_loader+: { batch_size: 32 },
        trainer+: { num_epochs: 5 },
      },
      published: { slot_f1_es: 87.10 },
    },
    { name: 'full', config: common.full, seeds: [1, 2, 3], published: { slot_f1_es: 88.14 } },
  ],
}
