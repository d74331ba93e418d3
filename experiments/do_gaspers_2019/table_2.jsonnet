// Table 2, and beside it separate training and gazetteers (section 3.2).
local row = import 'atis_row.libsonnet';

{
  metrics: ['slot_f1', 'intent_accuracy'],
  baseline: 'Highway:W+CNN',
  variants: [
    row('Highway:W+CNN', import '../../training_configs/weight_transfer/atis/highway_w_cnn.jsonnet', 95.6, 96.8),
    row('CRF', import '../../training_configs/weight_transfer/atis/crf.jsonnet', 95.4, 96.8),
    row('no label smoothing', import '../../training_configs/weight_transfer/atis/softmax.jsonnet', 95.3, 96.6),
    row('slots alone', import '../../training_configs/weight_transfer/atis/slots_only.jsonnet', 95.4, null),
    row('intents alone', import '../../training_configs/weight_transfer/atis/intents_only.jsonnet', null, 95.9),
    row('gazetteers', import '../../training_configs/weight_transfer/atis/highway_w_cnn_g.jsonnet', 95.7, 96.8),
  ],
}
