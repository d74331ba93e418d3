// The model of stock.jsonnet, of the same size, from our parts.
local xslot = import '../xslot_plugin/jsonnet/xslot.libsonnet';
local common = import 'common.libsonnet';

xslot + common.data {
  inputs:: {
    words: xslot.words(options={ embedding_dim: common.word_dim }),
    chars: xslot.chars({ embedding_dim: common.char_dim, widths: common.widths, num_filters: common.filters }),
  },
  dataset_reader+: { synonyms: null },
  model+: {
    encoder: common.lstm { type: 'xslot_lstm' },
    slot_head: { type: 'xslot_crf' },
    dropout: common.dropout,
  },
  data_loader+: { batch_size: $.batch_size, upsample: 0 },
  validation_data_loader+: { batch_size: $.batch_size },
  trainer+: common.trainer { cuda_graphs: true },
}
