// Table 1, Highway:W+CNN, which is also Table 2's softmax with label smoothing.
(import '../../../xslot_plugin/jsonnet/weight_transfer.libsonnet').joint {
  train_data_path: 'en=data/atis/train',
  validation_data_path: 'en=data/atis/valid',
  test_data_path: 'en=data/atis/test',
  evaluate_on_test: true,
  vectors:: { files: 'data/vectors/glove.atis.200d.txt' },
}
