// Table 1: inputs and encoders, on ATIS.
local row = import 'atis_row.libsonnet';

{
  metrics: ['slot_f1', 'intent_accuracy'],
  baseline: 'Highway:W+CNN',
  variants: [
    row('Highway:W', import '../../training_configs/weight_transfer/atis/highway_w.jsonnet', 95.4, 96.5),
    row('Highway:CNN', import '../../training_configs/weight_transfer/atis/highway_cnn.jsonnet', 94.3, 95.8),
    row('Highway:W+CNN', import '../../training_configs/weight_transfer/atis/highway_w_cnn.jsonnet', 95.6, 96.8),
    row('GRU:W+CNN', import '../../training_configs/weight_transfer/atis/gru_w_cnn.jsonnet', 95.2, 96.8),
    row('Multi-head:W+CNN', import '../../training_configs/weight_transfer/atis/multi_head_w_cnn.jsonnet', 94.0, 97.0),
    row('Bi-block:W+CNN', import '../../training_configs/weight_transfer/atis/bi_block_w_cnn.jsonnet', 94.3, 96.8),
  ],
}
