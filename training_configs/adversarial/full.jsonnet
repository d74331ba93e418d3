// Table II, the full model, with the published schedule.
(import '../../xslot_plugin/jsonnet/adversarial.libsonnet').full
+ (import 'schuster.libsonnet')(['en', 'es'])
