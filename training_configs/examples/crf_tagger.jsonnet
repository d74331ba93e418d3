// A column for each language, inside the stock `crf_tagger`.
(import 'common.libsonnet') + {
  model+: {
    type: 'crf_tagger',
    label_encoding: 'BIO',
    dropout: 0.2,
    text_field_embedder+: { type: 'xslot_columns', shared: ['chars', 'aligned'], specific: ['chars'] },
    encoder: {
      type: 'xslot_adapter_fused',
      shared_dim: $.embedded_dim,
      specific_dim: $.chars_dim,
      layers: [{ type: 'lstm', hidden_size: 24, bidirectional: true }],
    },
  },
  trainer+: { num_epochs: 8, validation_metric: '+f1-measure-overall' },
}
