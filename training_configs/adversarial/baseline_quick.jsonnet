// The Spanish baseline, on a schedule for two cores. Its epochs are a tenth as long.
(import 'baseline.jsonnet')
+ (import '../../xslot_plugin/jsonnet/adversarial.libsonnet').quick
+ { data_loader+: { batch_size: 32 }, trainer+: { num_epochs: 8, optimizer+: { lr: 0.001 } } }
