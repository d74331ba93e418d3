// The full model, on a schedule for two cores.
(import 'full.jsonnet') + (import '../../xslot_plugin/jsonnet/adversarial.libsonnet').quick
