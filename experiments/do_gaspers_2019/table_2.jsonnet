// Table 2, and beside it separate training and gazetteers (section 3.2).
{
  seeds: [1, 2, 3],
  metrics: ['slot_f1', 'intent_accuracy'],
  baseline: 'Highway:W+CNN',
  variants: [
    { name: 'Highway:W+CNN', config: import '../../training_configs/weight_transfer/atis/highway_w_cnn.jsonnet', published: { slot_f1: 95.6, intent_accuracy: 96.8 } },
    { name: 'CRF', config: import '../../training_configs/weight_transfer/atis/crf.jsonnet', published: { slot_f1: 95.4, intent_accuracy: 96.8 } },
    { name: 'no label smoothing', config: import '../../training_configs/weight_transfer/atis/softmax.jsonnet', published: { slot_f1: 95.3, intent_accuracy: 96.6 } },
    { name: 'slots alone', config: import '../../training_configs/weight_transfer/atis/slots_only.jsonnet', published: { slot_f1: 95.4 } },
    { name: 'intents alone', config: import '../../training_configs/weight_transfer/atis/intents_only.jsonnet', published: { intent_accuracy: 95.9 } },
    { name: 'gazetteers', config: import '../../training_configs/weight_transfer/atis/highway_w_cnn_g.jsonnet', published: { slot_f1: 95.7, intent_accuracy: 96.8 } },
  ],
}
