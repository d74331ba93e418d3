(import 'rows.libsonnet').source
