import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["EMANATA_WORKERS"] = "0"  # stand-ins patched into this process would not reach a worker


@pytest.fixture(scope="session")
def data():
    """The folder of real comics and recordings, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def hub_is_the_only_download():
    """Tests fetch single model files from their own loopback servers, never from the real address."""
    import pooch

    retrieve = pooch.retrieve

    def from_loopback_only(url, *args, **kwargs):
        if urlsplit(url).hostname not in ("127.0.0.1", "localhost"):
            raise ConnectionError(f"tests do not call {url}")
        return retrieve(url, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pooch, "retrieve", from_loopback_only)
        yield


@pytest.fixture
def face_model():
    """The face landmarker, which `make test` puts in the folder that EMANATA_MODELS names."""
    path = Path(os.environ.get("EMANATA_MODELS", ".")) / "face_landmarker.task"
    if not path.is_file():
        pytest.skip("face_landmarker.task is not in the folder that EMANATA_MODELS names")
    return path
