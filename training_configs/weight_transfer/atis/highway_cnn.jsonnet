// Table 1, Highway:CNN.
(import 'highway_w_cnn.jsonnet') + { inputs+: { words: null } }
