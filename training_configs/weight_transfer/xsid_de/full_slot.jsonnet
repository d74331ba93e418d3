(import 'rows.libsonnet').full_slot
