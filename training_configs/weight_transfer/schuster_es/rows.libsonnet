// A stand-in for German ATIS: Schuster et al., English to Spanish.
(import '../table4.libsonnet')('schuster_es', 'es', { location: ['location'] }, source_epochs=3)
