// Table 1, MulHeadAtt:W+CNN.
local paper = import '../../../xslot_plugin/jsonnet/weight_transfer.libsonnet';
(import 'highway_w_cnn.jsonnet') + { model+: { encoder: paper.encoders.multi_head } }
