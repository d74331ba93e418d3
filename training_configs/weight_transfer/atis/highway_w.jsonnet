// Table 1, Highway:W.
(import 'highway_w_cnn.jsonnet') + { inputs+: { chars: null } }
