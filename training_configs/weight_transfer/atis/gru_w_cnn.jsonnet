// Table 1, GRU:W+CNN.
local paper = import '../../../xslot_plugin/jsonnet/weight_transfer.libsonnet';
(import 'highway_w_cnn.jsonnet') + { model+: { encoder: paper.encoders.gru } }
