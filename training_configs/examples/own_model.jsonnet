// The model of own_model.py. Train it with --include-package training_configs.examples.own_model
(import 'common.libsonnet') + {
  model+: {
    type: 'own_tagger',
    encoder: { type: 'lstm', input_size: $.embedded_dim, hidden_size: 24, bidirectional: true },
  },
  trainer+: { validation_metric: '+accuracy' },
}
