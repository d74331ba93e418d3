// The English baseline, on a schedule for two cores.
(import 'baseline.jsonnet')
+ (import 'schuster.libsonnet')(['en'])
+ (import '../../xslot_plugin/jsonnet/adversarial.libsonnet').quick
