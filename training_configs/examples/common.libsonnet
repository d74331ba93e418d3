// What the examples share: our reader on the fixtures, with the stock loader and trainer.
local files(split) = ['fixtures/%s-%s.conllu' % [split, code] for code in ['en', 'es']];

{
  vectors:: { files: { en: 'fixtures/vectors.en.vec', es: 'fixtures/vectors.es.vec' } },
  embedders:: {
    chars: { type: 'xslot_chars', widths: [3, 4, 5], num_filters: 10 },
    aligned: { type: 'xslot_muse', vectors: $.vectors, scale: 4 },
  },
  chars_dim:: 3 * 10,
  embedded_dim:: $.chars_dim + 16,

  dataset_reader: {
    type: 'xslot',
    token_indexers: {
      chars: { type: 'xslot_chars' },
      aligned: { type: 'xslot_muse', vectors: $.vectors },
    },
  },
  train_data_path: files('train'),
  validation_data_path: files('dev'),
  model: { text_field_embedder: { token_embedders: $.embedders } },
  data_loader: { batch_size: 16, shuffle: true },
  trainer: { optimizer: { type: 'adam', lr: 0.01 }, num_epochs: 5 },
}
