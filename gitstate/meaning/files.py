"""Where the model's files are: in a folder that the user names, or downloaded once from the Hugging Face hub."""

import json
import os
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import NoMeaning
from gitstate.store.layout import Layout
from gitstate.text.wording import one_line, quoted

_TOKENIZER = "tokenizer.json"
# The smallest first.
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WHAT_IT_NEEDS = f"It needs {_TOKENIZER}, and model.onnx or model_quantized.onnx beside it or in onnx/."


class ModelFiles(NamedTuple):
    tokenizer: str
    network: str

    @property
    def identity(self) -> str:
        """Vectors are made again when this changes."""
        return " ".join(f"{path} {disk.stamp(os.path.realpath(path))}" for path in self)


def _in_folder(folder: str) -> ModelFiles:
    networks = [path for name in _NETWORKS if os.path.isfile(path := os.path.join(folder, name))]
    if not networks or not os.path.isfile(tokenizer := os.path.join(folder, _TOKENIZER)):
        raise NoMeaning(f"There is no model in {folder}. {_WHAT_IT_NEEDS}")
    return ModelFiles(tokenizer, networks[0])


def fetch(name: str) -> ModelFiles:
    """The hub's library shows a progress bar, and keeps the files in its own cache. Raises NoMeaning."""
    if os.path.isabs(name):
        return _in_folder(name)
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def first_of(*files: str) -> str:
        for file in files:
            try:
                return str(hf_hub_download(name, file))
            except RemoteEntryNotFoundError:
                continue
            except Exception as error:  # the library has no one type for a network, a proxy or a name that fails
                raise NoMeaning(
                    f"The model {quoted(name)} could not be downloaded: {one_line(str(error), 300)}"
                ) from error
        raise NoMeaning(f"{quoted(name)} is not a model that gitstate can run. {_WHAT_IT_NEEDS}")

    return ModelFiles(first_of(_TOKENIZER), first_of(*_NETWORKS))


def remember(layout: Layout, name: str, files: ModelFiles) -> None:
    """A client starts its server without the variables that say where the hub's cache is."""
    disk.replace(layout.model_record, json.dumps({name: files}).encode())


def installed(layout: Layout, name: str) -> ModelFiles:
    """Without the network. Raises NoMeaning."""
    if os.path.isabs(name):
        return _in_folder(name)
    paths = disk.read_cache(layout.model_record).get(name)
    if not isinstance(paths, list) or len(paths) != 2 or not all(os.path.isfile(str(path)) for path in paths):
        raise NoMeaning(f"The model {quoted(name)} is not here. `gitstate config meaning true` downloads it.")
    return ModelFiles(*paths)
