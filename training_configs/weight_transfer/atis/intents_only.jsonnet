// Section 3.2, separate training: intents.
(import 'highway_w_cnn.jsonnet') + { model+: { slot_head: null } }
