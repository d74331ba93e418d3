import logging

import pytest
import transformers

from xslot_plugin.data.pretrained import load_encoder


@pytest.mark.parametrize(("more_layers", "is_shown"), [(0, False), (1, True)])
def test_a_load_report_is_shown_only_if_weights_that_we_use_are_missing(
    more_layers, is_shown, tmp_path, caplog, monkeypatch
):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=30, num_hidden_layers=1, **sizes)
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    config.num_hidden_layers += more_layers
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    load_encoder(str(tmp_path), config)
    assert ("LOAD REPORT" in caplog.text) == is_shown
