import shutil

import pytest
from allennlp.predictors import Predictor

from tests.helpers import FIXTURES, allennlp, read, train_here, write_config
from xslot.errors import UserError

GENRES = ("zydeco", "polka", "fado", "klezmer", "ska")


def test_new_words_and_labels_are_learnt_and_the_old_are_kept(demo_archive, tmp_path):
    verbs = ("play", "put on some", "spin", "let me hear")
    rows = [f"{verb} [{genre}](genre),play_music" for verb in verbs for genre in GENRES]
    (tmp_path / "new.csv").write_text("\n".join(["text,intent", *rows]))
    shutil.copy(demo_archive, tmp_path / "earlier.tar.gz")
    config = {"continue_from": "earlier.tar.gz", "train_data_path": "en=new.csv"}
    allennlp("train", write_config(config, tmp_path), "-s", "run", cwd=tmp_path)
    (tmp_path / "earlier.tar.gz").unlink()
    predictor = Predictor.from_path(tmp_path / "run/model.tar.gz")
    result = predictor.predict("spin fado", "en")
    assert (result["intent"]["label"], result["tags"]) == ("play_music", ["O", "B-genre"])
    old = read([FIXTURES / "dev-en.conllu", FIXTURES / "dev-es.conllu"])
    guesses = [each.labelled() for each in predictor.backend.predict(old)]
    assert sum(gold == guess for gold, guess in zip(old, guesses, strict=True)) > 0.8 * len(old)


def test_force_does_not_delete_the_archive_that_it_goes_on_from(
    demo_archive, tmp_path, monkeypatch
):
    monkeypatch.setattr("xslot_plugin.training.rehearsal._DRAWN", 1)
    archive = shutil.copy(demo_archive, tmp_path)
    config = {"continue_from": archive, "train_data_path": "fixtures/dev-en.conllu"}
    with pytest.raises(UserError, match="is an input of this command"):
        train_here(config, tmp_path, force=True)
    assert (tmp_path / "model.tar.gz").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"continue_from": "absent.tar.gz"}, "must name a model.tar.gz"),
        ({"continue_from": "README.md"}, 'needs a "train_data_path"'),
        ({"continue_from": "README.md", "train_data_path": "a"}, "not a model archive"),
    ],
)
def test_mistakes_name_their_cause(config, message, tmp_path):
    with pytest.raises(Exception, match=message):
        train_here(config, tmp_path)
