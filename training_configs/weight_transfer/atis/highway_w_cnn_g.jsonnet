// Section 3.2, Highway:W+CNN+G. The lists come from the training split alone.
(import 'highway_w_cnn.jsonnet') + {
  names:: { data: $.train_data_path, slots: import 'name_types.libsonnet' },
}
