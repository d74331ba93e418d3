// Table 1, Block-Dim. Att:W+CNN.
local paper = import '../../../xslot_plugin/jsonnet/weight_transfer.libsonnet';
(import 'highway_w_cnn.jsonnet') + { model+: { encoder: paper.encoders.bi_block } }
