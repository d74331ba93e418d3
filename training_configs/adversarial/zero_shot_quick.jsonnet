// Table V: trained and chosen on English alone, and tested on Spanish through the shared route.
(import 'full_quick.jsonnet') + (import 'schuster.libsonnet')(['en'], served=['en', 'es'])
