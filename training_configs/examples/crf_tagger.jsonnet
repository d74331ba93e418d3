// Our reader, embedders and encoder inside the stock `crf_tagger`, loader and trainer.
local vectors = { files: { en: 'fixtures/vectors.en.vec', es: 'fixtures/vectors.es.vec' } };

{
  dataset_reader: {
    type: 'xslot',
    token_indexers: {
      chars: { type: 'xslot_chars' },
      aligned: { type: 'xslot_muse', vectors: vectors },
    },
  },
  train_data_path: ['fixtures/train-en.conllu', 'fixtures/train-es.conllu'],
  validation_data_path: ['fixtures/dev-en.conllu', 'fixtures/dev-es.conllu'],
  model: {
    type: 'crf_tagger',
    label_encoding: 'BIO',
    dropout: 0.2,
    text_field_embedder: {
      type: 'xslot_columns',
      token_embedders: {
        chars: { type: 'xslot_chars', widths: [3, 4, 5], num_filters: 10 },
        aligned: { type: 'xslot_muse', vectors: vectors, scale: 4 },
      },
      shared: ['chars', 'aligned'],
      specific: ['chars'],
    },
    encoder: {
      type: 'xslot_adapter_fused',
      shared_dim: 3 * 10 + 16,
      specific_dim: 3 * 10,
      layers: [{ type: 'lstm', hidden_size: 24, bidirectional: true }],
    },
  },
  data_loader: { batch_size: 16, shuffle: true },
  trainer: {
    optimizer: { type: 'adam', lr: 0.01 },
    num_epochs: 8,
    validation_metric: '+f1-measure-overall',
  },
}
