// A small adversarial model with intents, on the utterances and vectors in fixtures/.
local paths(pattern) = { [language]: 'fixtures/' + pattern % language for language in ['en', 'es'] };

(import '../xslot_plugin/jsonnet/adversarial.libsonnet').full {
  vectors:: { files: paths('vectors.%s.vec') },
  vector_scale:: 4,
  hidden_size:: 32,
  train_data_path: paths('train-%s.conllu'),
  validation_data_path: paths('dev-%s.conllu'),
  model+: { intent_head: {} },
  data_loader+: { batch_size: 16 },
  trainer+: { optimizer+: { lr: 0.005 }, num_epochs: 8 },
}
