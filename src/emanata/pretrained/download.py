"""Turn a model's name into a local path. Once a download is whole, the network is not asked again."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from emanata import cache
from emanata.errors import ModelError
from emanata.files import write_text
from emanata.pretrained.store import model_lock, storing

log = logging.getLogger(__name__)

# Weights, settings and vocabulary. Repositories also hold ONNX and TensorFlow copies that we never load.
TRANSFORMERS_FILES = ("model*.safetensors", "*.json", "*.txt", "*.model", "*.jinja")
_SETTINGS = ("config.json",)
_OTHER_PRECISIONS = ("*.fp32*", "*.fp16*")  # second copies, such as model.fp32-00001-of-00002.safetensors


def shipped(name: str) -> Path:
    """A file or folder of the weights that come with the package."""
    return Path(__file__).with_name("weights") / name


def hub_model(name: str | Path, files: Sequence[str] = TRANSFORMERS_FILES) -> Path:
    """The folder of a model given as a path, found under `EMANATA_MODELS`, or named on Hugging Face."""
    if folder := _at_hand(name, files):
        return folder
    with model_lock(str(name)):
        folder = _snapshot(str(name), files)
        write_text(_receipt(name, files), str(folder))
    return folder


def hub_settings(name: str) -> Path:
    """A folder with the model's `config.json`, by which to judge it before its weights are fetched."""
    return _at_hand(name, TRANSFORMERS_FILES) or hub_model(name, _SETTINGS)


def download_file(url: str, sha256: str) -> Path:
    """A single model file: the copy under `EMANATA_MODELS`, or a download checked against its hash."""
    name = url.rsplit("/", 1)[-1]
    downloads = cache.root() / "models"
    for path in (models_folder() / name, downloads / name):
        if path.is_file():
            return path

    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with model_lock(name):
            return Path(pooch.retrieve(url, f"sha256:{sha256}", fname=name, path=downloads, progressbar=True))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else "the address did not deliver it"
        raise ModelError(
            f"could not download {name}: {cause}. Fetch {url} yourself, "
            "and put it in the folder that EMANATA_MODELS names."
        ) from error


def models_folder() -> Path:
    """Where a user may put models, so that they are not downloaded."""
    return Path(os.environ.get("EMANATA_MODELS") or cache.root() / "models")


def _at_hand(name: str | Path, files: Sequence[str]) -> Path | None:
    for folder in (Path(name), models_folder() / name):
        if folder.is_dir():
            return folder
    receipt = _receipt(name, files)
    if receipt.is_file() and (folder := Path(receipt.read_text(encoding="utf-8"))).is_dir():
        return folder
    return None


def _receipt(name: str | Path, files: Sequence[str]) -> Path:
    """The file that records a finished download. The hub's cache cannot tell one from an interrupted one."""
    return cache.root() / "models" / "receipts" / cache.key(str(name), files)


def _snapshot(name: str, files: Sequence[str]) -> Path:
    from huggingface_hub import constants

    if files != _SETTINGS:
        log.info("Fetching %s (once; it works offline afterwards)", name)
    unwanted = [] if any(".fp" in pattern for pattern in files) else list(_OTHER_PRECISIONS)
    try:
        with storing(name, Path(constants.HF_HUB_CACHE), "HF_HOME"):
            return _fetch(name, list(files), unwanted)
    except ModelError:
        raise
    except Exception as error:  # the hub raises its own errors and its HTTP client's alike
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise ModelError(
            f"could not download {name} ({cause}). Check the name and your connection, or copy "
            f"the model's files to {name}/ inside the folder that EMANATA_MODELS names."
        ) from error


def _fetch(name: str, wanted: list[str], unwanted: list[str]) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
    from huggingface_hub.utils import filter_repo_objects

    try:
        return Path(hub.snapshot_download(name, allow_patterns=wanted, ignore_patterns=unwanted))
    except LocalEntryNotFoundError as error:
        if not (isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404):
            raise
    # A snapshot is asked for by its commit, and a mirror may know a model by its main branch alone.
    listed, folder = hub.list_repo_files(name), hub.cached_assets_path("emanata", name)
    for file in filter_repo_objects(listed, allow_patterns=wanted, ignore_patterns=unwanted):
        hub.hf_hub_download(name, file, local_dir=folder)
    return folder
