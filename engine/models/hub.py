"""Fetching Stable Audio 3 from the Hugging Face Hub, with a message for each thing that can stand in the way."""

from __future__ import annotations

from pathlib import Path

from huggingface_hub import errors, get_token, hf_hub_download, snapshot_download, try_to_load_from_cache

from engine.errors import CuelineError
from engine.models.stable_audio.config import CONFIG, WEIGHTS, read_config

STABLE_AUDIO = "stabilityai/stable-audio-3-small-sfx"


def is_cached(name: str) -> bool:
    return isinstance(try_to_load_from_cache(name, WEIGHTS), str)


def may_download(name: str) -> bool:
    """Whether the user has a token that opens the model. Without one, nothing is asked of the Hub."""
    try:
        return bool(get_token() and _fetch_config(name))
    except CuelineError:
        return False


def download(name: str) -> Path:
    """The configuration comes first, so that a variant that we cannot run costs no large download."""
    text = read_config(_fetch_config(name)).text_folder
    try:
        return Path(snapshot_download(name, allow_patterns=[CONFIG, WEIGHTS, f"{text}/*.json", f"{text}/*.safetensors"]))
    except (OSError, errors.HfHubHTTPError) as error:
        raise CuelineError(
            f"The download of {name} broke off. Check the connection and the disk, and run again. ({error})"
        ) from error


def _fetch_config(name: str) -> Path:
    try:
        return Path(hf_hub_download(name, CONFIG)).parent
    except errors.GatedRepoError as error:
        terms = f"Accept its terms at https://huggingface.co/{name}"
        action = f"{terms} with the account that your token belongs to" if get_token() else f"{terms}, then run `hf auth login`"
        raise CuelineError(f"{name} is gated. {action}.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise CuelineError(
            f'There is no model called "{name}", as a folder or on the Hub. Check the name and your token.'
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise CuelineError(f"{name} is not a Stable Audio 3 model: it has no {CONFIG}.") from error
    except (OSError, errors.HfHubHTTPError) as error:
        raise CuelineError(
            f"{name} is not on this machine, and the Hub cannot give it now. Go online, or use the starter."
        ) from error
