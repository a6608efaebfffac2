import os
from dataclasses import replace
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is missing")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a very small starter with random weights, memory tokens included."""
    import torch

    from engine.models.starter import SHIPPED
    from engine.models.starter_files import load_starter, save_starter
    from engine.models.starter_network import AIDS, StarterNetwork

    shipped, card = load_starter(SHIPPED)
    card.dit = replace(card.dit, width=32, depth=2, heads=2, hidden=32, rotary_width=8, memory_tokens=3)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = StarterNetwork(card.dit)
        torch.nn.init.normal_(network.adapter.out.weight, std=0.3)
        for name, parameter in network.named_parameters():
            if name.startswith(sum(AIDS, ())) and not parameter.any():
                torch.nn.init.normal_(parameter, std=0.01)
    network.codec = shipped.codec
    folder = tmp_path_factory.mktemp("models") / "tiny"
    save_starter(folder, network, card)
    return folder


@pytest.fixture(scope="session")
def tiny(tiny_model):
    from engine import Engine

    return Engine(tiny_model)


@pytest.fixture(scope="session")
def starter():
    from engine import Engine

    return Engine("starter")
