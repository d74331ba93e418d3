// Table 2, CRF.
local paper = import '../../../xslot_plugin/jsonnet/weight_transfer.libsonnet';
(import 'highway_w_cnn.jsonnet') + { model+: { slot_head: paper.slot_heads.crf } }
