"""Finding a model's files."""

import logging
from pathlib import Path

from memfold_engine.runtime.logs import log
from memfold_schemas.errors import Misconfigured


def model_file(model: str, name: str, setting: str) -> str:
    """The path of file `name` of a model given as a folder or as a hub name. The hub is asked only once."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / name).is_file():
            raise Misconfigured(f"{setting}: the folder {folder} has no {name}")
        return str(folder / name)
    try:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return cached
        log("model_download", model=model, file=name)
        # The library warns of each retry, with the signed address. The error below says what matters.
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        return hf_hub_download(model, name)
    except Exception as error:  # The errors of the library's two transports share no narrower base.
        raise Misconfigured(
            f"{setting}: could not get {name} of {model} from huggingface.co ({type(error).__name__}). "
            "Check the name and the network, or give a local path."
        ) from error
