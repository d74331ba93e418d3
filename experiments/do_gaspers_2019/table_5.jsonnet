// Table 5's question, on Schuster's Spanish: how much target data does transfer save?
local rows = import '../../training_configs/weight_transfer/schuster_es/rows.libsonnet';
local data = import '../../training_configs/adversarial/schuster.libsonnet';
// Name lists from all the Spanish rows would leak into the smaller samples.
local common = { names:: null, vectors:: data(['en', 'es']).vectors, test_data_path: rows.monolingual.test_data_path };
local target = rows.monolingual + common + { train_data_path: data(['es']).train_data_path };
local epochs = { '100': 30, '200': 20, '400': 15, '800': 10, '1600': 8 };
local sizes = {
  language: 'es',
  rows: std.sort(std.map(std.parseInt, std.objectFields(epochs))),
  overrides: { [size]: { 'trainer.num_epochs': epochs[size] } for size in std.objectFields(epochs) },
};

{
  baseline: 'target only',
  variants: [
    { name: 'source', config: rows.source + common + { trainer+: { num_epochs: 1 } } },
    { name: 'target only', config: target, sizes: sizes },
    { name: 'transfer', config: target, sizes: sizes, starts_from: 'source' },
  ],
}
