// The recipes of `allennlp xslot init`.
local adversarial = import 'adversarial.libsonnet';
local weight_transfer = import 'weight_transfer.libsonnet';
local xslot = import 'xslot.libsonnet';

local naturally_spaced = { indexer+: { natural_spacing: true } };

// What makes a model fit for users' own text. Set `subwords` or `vectors`.
local for_real_text = {
  local this = self,
  subwords:: null,
  vectors:: null,
  names:: null,
  code_switching:: null,
  unlabelled:: null,
  taught:: null,
  teacher:: null,
  translations:: null,
  projection:: {},
  switching:: {},
  vector_scale:: 8,
  inputs+: {
    aligned: (
      if this.vectors != null then xslot.aligned(this.vectors, { scale: this.vector_scale })
      else xslot.subwords({ folder: this.subwords }, { scale: this.vector_scale }) + naturally_spaced
    ),
    gazetteer: if this.names != null then xslot.gazetteer(this.names, { embedding_dim: 16 }),
  },
  data_loader+: {
    upsample: 0.25,
    augment: [
      { type: 'xslot_negation', rate: 0.5 },
      { type: 'xslot_retokenize', rate: 0.5 },
      { type: 'xslot_punctuation', rate: 0.5 },
    ] + (
      if this.code_switching == null then []
      else [{ type: 'xslot_code_switch', word_rate: 0.8 } + this.switching + this.code_switching]
    ),
    unlabelled: this.unlabelled,
    taught: this.taught,
    translations: this.translations,
  },
  trainer+: {
    callbacks: (
      if this.teacher != null then [{ type: 'xslot_teacher' } + this.teacher]
      else if this.unlabelled != null then [{ type: 'xslot_self_training' }]
      else []
    ) + (if this.translations == null then [] else [{ type: 'xslot_projection' } + this.projection]),
  },
};

// One model for all languages.
local joint = xslot { inputs:: {} } + for_real_text + {
  model+: {
    slot_head: { type: 'xslot_crf' },
    intent_head: {
      pooling: { type: 'xslot_multi_dim_attention', hidden_size: 64 },
      label_smoothing: 0.1,
    },
    intent_weight: 0.3,
  },
  data_loader+: {
    augment+: [
      { type: 'xslot_swap_values', rate: 0.6 },
      { type: 'xslot_vary_values', rate: 0.3 },
      { type: 'xslot_typos', rate: 0.1 },
    ],
  },
  trainer+: {
    learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.05 },
    grad_norm: 1.0,
  },
};

{
  fast: joint {
    inputs+: {
      chars: xslot.chars({ num_filters: 32 }),
      words: xslot.words(options={ embedding_dim: 64, word_dropout: 0.3 }),
    },
    model+: {
      encoder: { type: 'xslot_lstm', hidden_size: 160, num_layers: 2, dropout: 0.3 },
      dropout: 0.4,
    },
    trainer+: { optimizer+: { lr: 0.003 }, moving_average: { type: 'exponential', decay: 0.99 } },
  },

  accurate: joint {
    local this = self,
    encoder_name:: error 'Set "encoder_name" to a Hugging Face encoder.',
    encoder_rate:: 0.0002,
    anchor_weight:: 1.0,
    switching:: { rate: 0.6, word_rate: 0.65, reorder_rate: 0.2, filler_rate: 0.06 },
    inputs+: {
      aligned: null,
      transformer: xslot.transformer(this.encoder_name, {
        // Pieces that training never sees must stay aligned with those that it does.
        freeze: 0.33,
        store_embeddings: true,
        settings: { attention_probs_dropout_prob: 0 },
      }) + naturally_spaced + { indexer+: { restore_case: true } },
    },
    model+: {
      encoder: { type: 'pass_through' },
      intent_head: { type: 'xslot_prototypes', anchor_weight: this.anchor_weight },
      slot_head+: { factored: true },
      slot_prior: true,
      dropout: 0.03,
    },
    data_loader+: { upsample: 0.5, length_noise: 1.0 },
    trainer+: {
      optimizer: {
        type: 'adamw',
        lr: 0.004,
        weight_decay: 0.01,
        parameter_groups:
          [[['token_embedder_transformer'], { lr: this.encoder_rate }]]
          + (if this.model.slot_head == null then [] else [[['crf'], { lr: 0.02 }]])
          + (if this.model.intent_head == null then [] else [[['prototypes'], { lr: 0.001 }]]),
      },
      // While the rate is high, an epoch can win on a small dev set only by luck.
      validation_start: 0.6,
      patience: 3,
    },
  },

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
