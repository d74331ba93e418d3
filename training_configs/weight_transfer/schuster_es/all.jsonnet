(import 'rows.libsonnet').all
