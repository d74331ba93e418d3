// Table 1: inputs and encoders, on ATIS.
{
  seeds: [1, 2, 3],
  metrics: ['slot_f1', 'intent_accuracy'],
  baseline: 'Highway:W+CNN',
  variants: [
    { name: 'Highway:W', config: import '../../training_configs/weight_transfer/atis/highway_w.jsonnet', published: { slot_f1: 95.4, intent_accuracy: 96.5 } },
    { name: 'Highway:CNN', config: import '../../training_configs/weight_transfer/atis/highway_cnn.jsonnet', published: { slot_f1: 94.3, intent_accuracy: 95.8 } },
    { name: 'Highway:W+CNN', config: import '../../training_configs/weight_transfer/atis/highway_w_cnn.jsonnet', published: { slot_f1: 95.6, intent_accuracy: 96.8 } },
    { name: 'GRU:W+CNN', config: import '../../training_configs/weight_transfer/atis/gru_w_cnn.jsonnet', published: { slot_f1: 95.2, intent_accuracy: 96.8 } },
    { name: 'Multi-head:W+CNN', config: import '../../training_configs/weight_transfer/atis/multi_head_w_cnn.jsonnet', published: { slot_f1: 94.0, intent_accuracy: 97.0 } },
    { name: 'Bi-block:W+CNN', config: import '../../training_configs/weight_transfer/atis/bi_block_w_cnn.jsonnet', published: { slot_f1: 94.3, intent_accuracy: 96.8 } },
  ],
}
