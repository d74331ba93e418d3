// Table 5's question, on Schuster's Spanish: how much target data does transfer save?
local rows = import '../../training_configs/weight_transfer/schuster_es/rows.libsonnet';
local data = import '../../training_configs/adversarial/schuster.libsonnet';
// Name lists from all the Spanish rows would leak into the smaller samples.
local common = { names:: null, vectors:: data(['en', 'es']).vectors, test_data_path: rows.monolingual.test_data_path };
local target = rows.monolingual + common + { train_data_path: data(['es']).train_data_path };
local sizes = { language: 'es', rows: [100, 200, 400, 800, 1600] };

{
  seeds: [1, 2, 3],
  baseline: 'target only',
  variants: [
    { name: 'source', config: rows.source + common, seeds: [1] },
    { name: 'target only', config: target, sizes: sizes },
    { name: 'transfer', config: target, sizes: sizes, starts_from: 'source' },
  ],
}
