// German ATIS, for those who hold MultiATIS++.
(import '../table4.libsonnet')('multiatis_de', 'de', import '../atis/name_types.libsonnet', source_epochs=20)
