// Table II, the monolingual baseline for Spanish, with the published schedule.
(import '../../xslot_plugin/jsonnet/adversarial.libsonnet').baseline
+ (import 'schuster.libsonnet')(['es'])
