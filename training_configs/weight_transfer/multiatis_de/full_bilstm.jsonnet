(import 'rows.libsonnet').full_bilstm
