// Our embedders and highway LSTM inside the stock `simple_tagger`.
(import 'common.libsonnet') + {
  model+: {
    type: 'simple_tagger',
    encoder: { type: 'xslot_highway_lstm', input_dim: $.embedded_dim, hidden_size: 24 },
    calculate_span_f1: true,
    label_encoding: 'BIO',
  },
  trainer+: { validation_metric: '+f1-measure-overall' },
}
