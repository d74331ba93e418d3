// A row of Table 1 or 2 with the paper's figures, on half of its config's epochs.
function(name, config, slot_f1, intent_accuracy) {
  name: name,
  config: config { trainer+: { num_epochs: 10 } },
  published: std.prune({ slot_f1: slot_f1, intent_accuracy: intent_accuracy }),
}
