// The rows of Table 4, for the splits that prepare.py writes.
local paper = import '../../xslot_plugin/jsonnet/weight_transfer.libsonnet';

function(name, language, name_types, source_epochs)
  local split(part) = 'data/transfer/%s/%s.jsonl' % [name, part];
  local vector_files(prefix) = { [each]: '%s.%s.vec' % [prefix, each] for each in ['en', language] };
  local common = paper.cross_lingual {
    validation_data_path: split('dev'),
    // Real MUSE files if they are there, and otherwise those of `allennlp xslot vectors`.
    vectors:: {
      files: vector_files('data/vectors/wiki.multi'),
      fallback: vector_files('data/vectors/' + name),
    },
  };
  local target = common {
    train_data_path: split('train'),
    test_data_path: split('test'),
    evaluate_on_test: true,
    // With or without transfer the name lists are the same, so that only the weights differ.
    names:: { data: [split('source'), split('train')], slots: name_types },
    data_loader+: { batch_size: 16 },
    trainer+: { num_epochs: 30, moving_average: { type: 'exponential', decay: 0.99 } },
  };
  {
    // Trained on English, with its epoch chosen on the target's dev set.
    source: common {
      train_data_path: split('source'),
      names:: { data: split('source'), slots: name_types },
      data_loader+: { batch_size: 64 },
      trainer+: { num_epochs: source_epochs },
    },
    monolingual: target,
  } + {
    [setting]: target + paper.transfer('runs/%s/source/model.tar.gz' % name, setting)
    for setting in std.objectFields(paper.settings)
  }
