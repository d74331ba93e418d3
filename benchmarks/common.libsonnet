// What the two sides of the speed benchmark share.
{
  word_dim: 300,
  char_dim: 16,
  widths: [3, 4, 5],
  filters: 50,
  dropout: 0.3,
  lstm: { hidden_size: 300, num_layers: 2, dropout: $.dropout },
  trainer: { optimizer: { type: 'adam', lr: 0.002 }, grad_norm: 5.0, num_epochs: 2 },

  local schuster(split) = ['data/schuster/%s/%s-%s.conllu' % [code, split, code] for code in ['en', 'es']],
  data: {
    batch_size:: 256,
    train_data_path: schuster('train'),
    validation_data_path: schuster('eval'),
  },
  // Add it to either side.
  atis: {
    batch_size:: 32,
    train_data_path: 'en=data/atis/train',
    validation_data_path: 'en=data/atis/valid',
  },
}
