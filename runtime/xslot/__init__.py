"""The core of xslot: text, data files, features and predictions, without torch or AllenNLP."""
