// Section 3.2, separate training: slots.
(import 'highway_w_cnn.jsonnet') + { model+: { intent_head: null } }
