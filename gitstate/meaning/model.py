"""Turning a text into a vector: the mean of a sentence encoder's outputs, at unit length."""

from functools import lru_cache

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from gitstate.errors import NoMeaning
from gitstate.meaning.files import ModelFiles
from gitstate.text.terms import split_words
from gitstate.text.wording import one_line
from gitstate.text.words import is_english

_MOST_TOKENS = 192
_MOST_CHARACTERS = 2000
# English models know about 30,000 pieces of words, and those for many languages over 100,000.
_MULTILINGUAL_VOCABULARY = 100_000


class Model:
    def __init__(self, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._is_multilingual = self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # it works beside the user, and quietly
        self._network = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._network.get_inputs()]

    def _has_the_letters_of(self, text: str) -> bool:
        letters = [char for char in text[:_MOST_CHARACTERS] if char.isalpha()]
        return self._is_multilingual or sum(map(str.isascii, letters)) > 0.8 * len(letters)

    def knows_the_language_of(self, text: str) -> bool:
        """An English model has a piece of its own for most English words, and spells other languages out."""
        if self._is_multilingual or not self._has_the_letters_of(text):
            return self._is_multilingual
        words = [word for word in split_words(text[:_MOST_CHARACTERS]) if word.isalpha() and len(word) > 3]
        known = sum(self._tokenizer.token_to_id(word) is not None for word in words)
        return is_english(text) or known > len(words) / 2

    def embed(self, text: str) -> NDArray[np.float32]:
        """One at a time: in a batch, a quantised model's result depends on the other texts."""
        ids = np.array([self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            output = self._network.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        except Exception as error:  # ONNX Runtime has no common type
            raise NoMeaning(
                f"The model is not a sentence encoder that gitstate can run: {one_line(str(error))}"
            ) from error
        vector = np.atleast_2d(output).mean(axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)


def load_model(files: ModelFiles) -> Model:
    """Raises NoMeaning."""
    try:
        return _loaded(files, files.identity)
    except Exception as error:  # neither library has a common type
        raise NoMeaning(f"The model {files.network} cannot be loaded: {one_line(str(error))}") from error


@lru_cache(1)
def _loaded(files: ModelFiles, _identity: str) -> Model:
    return Model(files)
