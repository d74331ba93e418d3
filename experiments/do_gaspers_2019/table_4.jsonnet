// Table 4: which weights to transfer. xSID's German stands in for the paper's German ATIS.
local rows = import '../../training_configs/weight_transfer/xsid_de/rows.libsonnet';
local published(f1, accuracy) = { slot_f1_de: f1, intent_accuracy_de: accuracy };
local transfer(name, f1, accuracy) = { name: name, config: rows[name], starts_from: 'source', published: published(f1, accuracy) };
local headline = { seeds: [1, 2, 3] };

{
  baseline: 'monolingual',
  variants: [
    { name: 'source', config: rows.source { test_data_path: rows.monolingual.test_data_path, trainer+: { num_epochs: 1 } } },
    headline { name: 'monolingual', config: rows.monolingual, published: published(89.6, 87.8) },
    headline + transfer('all', 92.3, 89.0),
    transfer('full_slot', 88.8, 87.6),
    transfer('full_multidim', 90.3, 89.5),
    transfer('full_bilstm', 88.0, 85.8),
  ],
}
