import pytest

from tests.helpers import written
from xslot.formats import rasa
from xslot.formats.data_file import DataFile
from xslot.formats.reading import read_file
from xslot.formats.synonyms import Synonyms

DATA = """
nlu:
- intent: go
  examples: |
    - to [GA](city:Gainesville) in [GA](state:Georgia) or [Köln](city:Cologne)
    - tell [us](who:team) about the [US](who:America)
- synonym: ISP
  examples: [Isparta, İnegöl, Straße]
- synonym: warm
  examples: [ılık]
- synonym: marrow
  examples: [ilik]
"""


@pytest.mark.parametrize(
    ("label", "text", "canonical"),
    [
        ("city", "ga", "Gainesville"),
        ("state", "GA", "Georgia"),
        ("dish", "GA", None),
        ("city", "COLOGNE", "Cologne"),
        ("state", "cologne", None),
        ("who", "us", "team"),
        ("who", "US", "America"),
        ("any", "isp", "ISP"),
        *(("any", text, "ISP") for text in ("ısparta", "isparta", "inegöl", "İNEGÖL", "STRASSE")),
        ("any", "ILIK", "warm"),
        ("any", "İLİK", "marrow"),
    ],
)
def test_canonical_values_survive_a_project_and_an_archive(label, text, canonical, tmp_path):
    table = read_file(written(tmp_path, "a.yml", DATA)).synonyms
    rasa.write_resources(tmp_path / "resources.yml", [DataFile(tmp_path, [], synonyms=table)])
    Synonyms(read_file(tmp_path / "resources.yml").synonyms).save(tmp_path)
    assert Synonyms.load(tmp_path).canonical(label, text) == canonical
