"""Loading a pretrained network by its Hugging Face name or folder, or saying why that failed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from emanata.errors import EmanataError, ModelError
from emanata.pretrained.download import TRANSFORMERS_FILES, hub_model, hub_settings
from emanata.pretrained.store import storing

TORCH_PACKAGES = ("torch", "accelerate", "peft")


@contextmanager
def loading(name: str, what: str) -> Iterator[None]:
    """Turn a failure to load `name` as `what`, such as "a text encoder", into a `ModelError`."""
    try:
        with storing(name):
            yield
    except (EmanataError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        raise ModelError(f"{name} needs the package {error.name}, which is not installed") from error
    except Exception as error:  # each file format and runtime has errors of its own
        if isinstance(error, OSError) and error.errno:
            raise ModelError(f"{name} cannot be read ({error})") from error
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(f"{name}: not {what} ({cause:.160})") from error


def pretrained(loader: Any, name: str | Path, what: str, **options: Any) -> Any:
    """Load a network, tokenizer or processor with one of transformers' classes, such as `AutoModel`.

    `name` is a folder or a Hugging Face name, and `what` says in an error what it should have been. The
    options go to `from_pretrained`. A network comes ready to run, in float32 unless they give a `dtype`.
    """
    require_torch(str(name))
    import torch

    quieten_transformers()
    with loading(str(name), what):
        loaded = loader.from_pretrained(folder_of(name), **options)
    if not isinstance(loaded, torch.nn.Module):
        return loaded
    return loaded.eval() if "dtype" in options else loaded.float().eval()


def pretrained_config(name: str, what: str) -> Any:
    """A model's configuration, by which to judge it before its weights are downloaded."""
    require_torch(name)
    import transformers

    quieten_transformers()
    with loading(name, what):
        return transformers.AutoConfig.from_pretrained(hub_settings(name))


def require_torch(feature: str) -> None:
    """Raise `ModelError` if PyTorch is absent. `read` does without it, and Intel Macs cannot have it."""
    if not all(map(find_spec, TORCH_PACKAGES)):
        raise lacks_torch(feature)


def lacks_torch(feature: str) -> ModelError:
    missing = " ".join(name for name in TORCH_PACKAGES if not find_spec(name))
    return ModelError(
        f"{feature} needs PyTorch. `pip install {missing}` adds what is missing, "
        "except on an Intel Mac, for which PyTorch is no longer made."
    )


def quieten_transformers() -> None:
    """Turn off transformers' progress bars, and its lists of the layers that we drop on purpose."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def folder_of(name: str | Path) -> Path:
    """The model's local folder. Its `.bin` weights are fetched only if it has no safetensors."""
    folder = hub_model(name)
    if any(folder.glob("*.safetensors")):
        return folder
    return hub_model(name, (*TRANSFORMERS_FILES, "pytorch_model*.bin"))


def stamps(name: str) -> list[tuple[Path, int]]:
    """The model's files with their modification times, as part of a cache key."""
    return [(file, file.stat().st_mtime_ns) for file in sorted(folder_of(name).resolve().iterdir())]
