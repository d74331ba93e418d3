(import 'rows.libsonnet').monolingual
