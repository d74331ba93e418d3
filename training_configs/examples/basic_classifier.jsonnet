// Our embedders and attention inside the stock `basic_classifier`, for intents.
(import 'common.libsonnet') + {
  dataset_reader+: { task: 'intent' },
  model+: {
    type: 'basic_classifier',
    seq2vec_encoder: { type: 'xslot_multi_dim_attention', input_dim: $.embedded_dim },
  },
  trainer+: { validation_metric: '+accuracy' },
}
