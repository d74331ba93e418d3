"""The core stands alone."""

from tests.helpers import SAMPLES, python


def test_it_reads_and_answers_with_no_torch_and_no_allennlp():
    done = python(f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["torch", "allennlp", "transformers", "xslot_plugin"]))
import xslot
for module in pkgutil.walk_packages(xslot.__path__, "xslot."):
    importlib.import_module(module.name)

class Backend:
    languages = ["de"]
    def predict(self, utterances, n_best=1):
        Guess, Prediction = xslot.inference.prediction.Guess, xslot.inference.prediction.Prediction
        return [Prediction(each, [Guess(row.slots[0], 0.5)]) for each in utterances]

(file,) = xslot.formats.reading.read_files({str(SAMPLES / "sheet.csv")!r})
row = file.utterances[0]
(result,) = xslot.inference.pipeline.Pipeline(Backend()).predict_batch_json([{{"text": row.text}}])
print(ascii(result["slots"][0]["value"]), result["route"])
""")
    assert done.stdout == "'um f\\xfcnf' shared\n"
