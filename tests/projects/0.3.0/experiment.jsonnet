// The fast recipe. Its settings are in lib/recipes.libsonnet: override them here.
// There is no dev data, so the last epoch is kept.
local here = std.thisFile[:std.length(std.thisFile) - 18];

(import 'lib/recipes.libsonnet').fast {
  train_data_path: here + "data/train.jsonl",
  subwords:: here + "subwords",
  code_switching:: { source: "de", dictionaries: [here + "data/dictionary-en.tsv"] },
  names:: { data: here + "data/resources.yml" },
  dataset_reader+: { synonyms: here + "data/resources.yml" },
  data_loader+: { batch_size: 16 },
  trainer+: { num_epochs: 60, targets: ["en"] },
}
