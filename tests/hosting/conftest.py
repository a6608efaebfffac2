"""One server with the tiny model, reached as a program would reach it."""

import threading
from dataclasses import dataclass

import av
import numpy as np
import pytest
from gradio_client import Client

from bench.browser import serving
from bench.process import plain_client
from webui.shelf import Shelf

QUICK = {"steps": 2, "layers": 1}


class Gated:
    """A real engine, whose renders stand still while `free` is clear."""

    def __init__(self, engine):
        self.engine, self.free, self.started, self.ended = engine, threading.Event(), [], []

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def stream(self, plan, seed, **options):
        self.started.append(seed)
        try:
            for progress in self.engine.stream(plan, seed, **options):
                while not self.free.wait(0.05):
                    yield progress
                yield progress
        finally:
            self.ended.append(seed)


@dataclass
class Site:
    address: str
    engine: Gated
    shelf: Shelf


def samples_of(path):
    with av.open(str(path)) as container:
        planar = av.AudioResampler("fltp")
        return np.hstack([part.to_ndarray() for frame in container.decode(audio=0) for part in planar.resample(frame)])


@pytest.fixture(scope="package")
def running(tiny):
    engine, shelf = Gated(tiny), Shelf()
    with serving(engine, shelf=shelf, others={}) as address:
        yield Site(address, engine, shelf)


@pytest.fixture
def site(running):
    running.engine.started.clear()
    running.engine.ended.clear()
    running.engine.free.set()
    yield running
    running.engine.free.set()


@pytest.fixture
def connect(site, tmp_path):
    return lambda: Client(site.address, verbose=False, download_files=tmp_path, analytics_enabled=False)


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def http(site):
    with plain_client(site.address) as client:
        yield client
