// Stock encoders inside the `xslot` model, which tells each its input size.
(import 'common.libsonnet') + {
  dataset_reader+: { task: 'joint' },
  model+: {
    type: 'xslot',
    encoder: { type: 'gru', hidden_size: 24, bidirectional: true },
    slot_head: { type: 'xslot_crf' },
    intent_head: { pooling: { type: 'cnn', num_filters: 16, ngram_filter_sizes: [1] } },
  },
}
