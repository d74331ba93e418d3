(import 'rows.libsonnet').full_multidim
