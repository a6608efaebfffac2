"""The denoiser, and what each model supplies around it."""

from huggingface_hub import constants

# Users of a slow mirror set HF_HUB_ETAG_TIMEOUT to years. httpcore2 hands it to epoll, which overflows past 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 60 * 60)
