// The Schuster et al. 2019 data under data/schuster, and vectors for it.
local paths(split, languages) = {
  [language]: 'data/schuster/%s/%s-%s.conllu' % [language, split, language]
  for language in languages
};
local vector_files(prefix, languages) = {
  [language]: 'data/vectors/%s.%s.vec' % [prefix, language]
  for language in languages
};

// `trained` have their labels used. `served` are tested, and need vectors.
function(trained, served=trained) {
  train_data_path: paths('train', trained),
  validation_data_path: paths('eval', trained),
  test_data_path: paths('test', served),
  evaluate_on_test: true,
  // Real MUSE files if they are there, and otherwise those of `allennlp xslot vectors`.
  vectors:: { files: vector_files('wiki.multi', served), fallback: vector_files('minilm', served) },
}
