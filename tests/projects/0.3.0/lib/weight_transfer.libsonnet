// Do & Gaspers 2019, with the sizes of section 3.2.
local xslot = import 'xslot.libsonnet';
local dropout = 0.1;
local size = { hidden_size: 300, num_layers: 2 };
local feedforward = { hidden_sizes: [300, 300], dropout: dropout };

{
  encoders: {
    highway: size { type: 'xslot_highway_lstm', recurrent_dropout: dropout, dropout: dropout },
    gru: size { type: 'gru', bidirectional: true, dropout: dropout },
    multi_head: size { type: 'xslot_multi_head', num_heads: 2, residual_dropout: 0.2 },
    bi_block: size { type: 'xslot_bi_block', num_blocks: 3, dropout: dropout },
  },

  slot_heads: {
    smoothed: feedforward { type: 'xslot_softmax', label_smoothing: 0.1 },
    softmax: feedforward { type: 'xslot_softmax' },
    crf: feedforward { type: 'xslot_crf' },
  },

  // Highway:W+CNN, and +G once `names` holds a gazetteer.
  joint: xslot {
    local this = self,
    vectors:: error 'Set "vectors", as { files: "glove.txt" }.',
    names:: null,
    inputs:: {
      words: xslot.words(this.vectors),
      chars: xslot.chars({ embedding_dim: 8, widths: [3, 4, 5], num_filters: 50 }),
      gazetteer: if this.names != null then xslot.gazetteer(this.names, { embedding_dim: 50 }),
    },
    model+: {
      encoder: $.encoders.highway,
      slot_head: $.slot_heads.smoothed,
      intent_head: feedforward { label_smoothing: 0.1 },
      slot_weight: 0.8,
      intent_weight: 0.2,
      // Before and after the encoder. The paper has 0.1 here too, which did worse on dev.
      dropout: 0.4,
    },
    data_loader+: { batch_size: 32, length_noise: 0.5 },
    // The paper gives the optimiser and its rate, but no schedule.
    trainer+: {
      optimizer+: { lr: 0.001 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.05 },
      grad_norm: 1.0,
      num_epochs: 20,
    },
  },

  // Section 3.3: the same with frozen aligned vectors, for source and target alike.
  cross_lingual: $.joint {
    local this = self,
    vector_scale:: 8,
    inputs+: { words: null, aligned: xslot.aligned(this.vectors, { scale: this.vector_scale }) },
  },

  // Table 3, as what each setting leaves out.
  settings: {
    all: [],
    full_slot: ['slot_head'],
    full_multidim: ['intent_head.pooling'],
    full_bilstm: ['encoder'],
  },

  // Add it to a model, to start that from the weights of a trained one.
  transfer(archive, setting='all'): {
    model+: { initializer+: { transfer: { archive: archive, exclude: $.settings[setting] } } },
  },
}
