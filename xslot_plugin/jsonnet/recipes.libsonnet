// The recipes of `allennlp xslot init`.
local adversarial = import 'adversarial.libsonnet';
local weight_transfer = import 'weight_transfer.libsonnet';
local xslot = import 'xslot.libsonnet';

// What makes a model fit for users' own text. Set `subwords` or `vectors`.
local for_real_text = {
  local this = self,
  subwords:: null,
  vectors:: null,
  names:: null,
  code_switching:: null,
  vector_scale:: 8,
  inputs+: {
    aligned: (
      if this.vectors != null then xslot.aligned(this.vectors, { scale: this.vector_scale })
      else xslot.subwords({ folder: this.subwords }, { scale: this.vector_scale })
    ),
    gazetteer: if this.names != null then xslot.gazetteer(this.names, { embedding_dim: 16 }),
  },
  data_loader+: {
    upsample: 0.25,
    augment: [{ type: 'xslot_retokenize', rate: 0.5 }, { type: 'xslot_punctuation', rate: 0.5 }]
             + [{ type: 'xslot_code_switch' } + each for each in [this.code_switching] if each != null],
  },
};

{
  fast: xslot {
    inputs:: {
      chars: xslot.chars({ num_filters: 32 }),
      words: xslot.words(options={ embedding_dim: 64, word_dropout: 0.3 }),
    },
    model+: {
      encoder: { type: 'xslot_lstm', hidden_size: 160, num_layers: 2, dropout: 0.3 },
      slot_head: { type: 'xslot_crf' },
      intent_head: { pooling: { type: 'xslot_multi_dim_attention', hidden_size: 64 } },
      intent_weight: 0.3,
      dropout: 0.3,
    },
    trainer+: {
      optimizer+: { lr: 0.003 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.05 },
      moving_average: { type: 'exponential', decay: 0.99 },
      grad_norm: 1.0,
    },
  } + for_real_text,

  adversarial: adversarial.full + adversarial.quick + for_real_text + {
    local this = self,
    local gazetteer = if this.names != null then ['gazetteer'] else [],
    inputs+: {
      words: if this.vectors != null then super.words
      else xslot.words(per_language=true, options={ embedding_dim: 256 }),
    },
    model+: {
      text_field_embedder+: { shared+: gazetteer, specific+: gazetteer },
      intent_head: {},
      intent_weight: 0.3,
    },
  },

  weight_transfer: weight_transfer.cross_lingual + for_real_text,
}
