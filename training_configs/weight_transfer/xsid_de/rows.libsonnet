// A stand-in for German ATIS: xSID, English to German.
(import '../table4.libsonnet')('xsid_de', 'de', { location: ['location'] }, source_epochs=3)
