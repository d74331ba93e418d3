// He et al. 2020, with the published settings. Set `vectors` and the data paths.
local xslot = import 'xslot.libsonnet';

local common = xslot {
  vectors:: error 'Set "vectors", as { files: { en: "en.vec", es: "es.vec" } }.',
  // Aligned vectors have length 1, so unscaled they are faint beside the character features.
  vector_scale:: 8,
  hidden_size:: 300,
  dropout:: 0.2,

  model+: { slot_head: { type: 'xslot_crf' }, dropout: $.dropout },
  data_loader+: { batch_size: 256 },
  trainer+: { optimizer+: { lr: 0.0001 }, num_epochs: 500, patience: 25 },
};

{
  // Figure 1: one language, one column.
  baseline: common {
    local this = self,
    inputs:: {
      chars: xslot.chars(),
      words: xslot.words(this.vectors, options={ scale: this.vector_scale }),
    },
    model+: {
      encoder: {
        type: 'xslot_lstm',
        hidden_size: this.hidden_size,
        num_layers: 2,
        dropout: this.dropout,
      },
    },
  },

  // Figure 2. `share` turns each level of sharing on or off, as Figure 3 does.
  full: common {
    local this = self,
    share:: { chars: true, aligned: true, encoder: true, crf: true },
    inputs:: {
      chars: xslot.chars({ per_language: !this.share.chars }),
      words: xslot.words(this.vectors, per_language=true, options={ scale: this.vector_scale }),
      aligned: if this.share.aligned then xslot.aligned(this.vectors, { scale: this.vector_scale }),
    },
    model+: {
      text_field_embedder+: {
        type: 'xslot_columns',
        shared: (if this.share.chars then ['chars'] else [])
                + (if this.share.aligned then ['aligned'] else ['words']),
        // With no shared encoder to bring them, the columns read the aligned vectors themselves.
        specific: ['chars', 'words']
                  + (if this.share.aligned && !this.share.encoder then ['aligned'] else []),
      },
      encoder: {
        type: 'xslot_adapter_fused',
        layers: [{ type: 'xslot_lstm', hidden_size: this.hidden_size } for depth in [1, 2]],
        adapter: if this.share.encoder then 'xslot_gate' else 'xslot_separate',
        dropout: this.dropout,
      },
      slot_head+: { per_language: !this.share.crf },
      discriminator: if this.share.encoder then { weight: 0.01, ramp_steps: 1000 },
    },
  },

  // Add it to either model for a schedule that converges on two cores.
  quick: {
    vector_scale:: 16,
    dropout:: 0.4,
    data_loader+: { batch_size: 128, upsample: 0.25 },
    trainer+: {
      optimizer+: { lr: 0.0015 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.05 },
      moving_average: { type: 'exponential', decay: 0.99 },
      grad_norm: 1.0,
      num_epochs: 7,
      patience: null,
    },
  },
}
