// The peer: stock crf_tagger, with stock indexers, embedders, encoder, loader and trainer.
// Only the file reader is ours, as AllenNLP has none for this format.
local common = import 'common.libsonnet';

common.data {
  dataset_reader: {
    type: 'xslot',
    synonyms: null,
    token_indexers: {
      words: { type: 'single_id' },
      chars: { type: 'characters', min_padding_length: 5 },
    },
  },
  model: {
    type: 'crf_tagger',
    label_encoding: 'BIO',
    dropout: common.dropout,
    text_field_embedder: {
      token_embedders: {
        words: { type: 'embedding', embedding_dim: common.word_dim },
        chars: {
          type: 'character_encoding',
          embedding: { embedding_dim: common.char_dim, vocab_namespace: 'token_characters' },
          encoder: {
            type: 'cnn',
            embedding_dim: common.char_dim,
            num_filters: common.filters,
            ngram_filter_sizes: common.widths,
          },
        },
      },
    },
    encoder: common.lstm {
      type: 'lstm',
      input_size: common.word_dim + common.filters * std.length(common.widths),
      bidirectional: true,
    },
  },
  data_loader: { batch_sampler: { type: 'bucket', batch_size: $.batch_size, sorting_keys: ['tokens'] } },
  trainer: common.trainer { validation_metric: '+f1-measure-overall' },
}
