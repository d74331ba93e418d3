// What every recipe shares. A recipe is an object: change it with `recipe + { field: value }`.
// Fields written with `::` are settings, which the visible fields are built from.
{
  // Name -> { indexer, embedder }, from the functions below. A null leaves one out.
  inputs:: error 'A recipe must set "inputs".',
  seed:: 1,

  local used = [name for name in std.objectFields($.inputs) if $.inputs[name] != null],

  chars(options={}):: {
    indexer: { type: 'xslot_chars' },
    embedder: { type: 'xslot_chars' } + options,
  },
  words(vectors=null, per_language=false, options={}):: {
    indexer: { type: 'xslot_words', vectors: vectors, per_language: per_language },
    embedder: { type: 'xslot_words', vectors: vectors } + options,
  },
  aligned(vectors, options={}):: {
    indexer: { type: 'xslot_muse', vectors: vectors },
    embedder: { type: 'xslot_muse', vectors: vectors } + options,
  },
  subwords(table, options={}):: {
    indexer: { type: 'xslot_subwords', table: table },
    embedder: { type: 'xslot_subwords', table: table } + options,
  },
  gazetteer(gazetteer, options={}):: {
    indexer: { type: 'xslot_gazetteer', gazetteer: gazetteer },
    embedder: { type: 'xslot_gazetteer', gazetteer: gazetteer } + options,
  },
  transformer(model_name, options={}):: {
    indexer: { type: 'xslot_transformer', model_name: model_name },
    embedder: { type: 'xslot_transformer', model_name: model_name } + options,
  },

  random_seed: $.seed,
  numpy_seed: $.seed,
  pytorch_seed: $.seed,
  dataset_reader: {
    type: 'xslot',
    task: 'joint',
    token_indexers: { [name]: $.inputs[name].indexer for name in used },
  },
  model: {
    type: 'xslot',
    text_field_embedder: {
      token_embedders: { [name]: $.inputs[name].embedder for name in used },
    },
  },
  data_loader: { type: 'xslot', batch_size: 64, shuffle: true, upsample: 1.0 },
  validation_data_loader: { type: 'xslot', batch_size: 256 },
  // With no "cuda_device", AllenNLP takes a GPU if there is one.
  trainer: {
    type: 'xslot',
    optimizer: { type: 'adam', lr: 0.001 },
    validation_metric: '+task_score',
    checkpointer: { type: 'xslot' },
  },
  datasets_for_vocab_creation: ['train'],
  include_in_archive: ['xslot'],
}
