import pytest
import toy
from hypothesis import settings
from transformers import pipeline

import restyle
from restyle.training import dev_scores

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Rewriting dev sentences takes longer than training a tiny model.
dev_scores.REWRITES = 2


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    return toy.write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def tiny_settings(tmp_path_factory):
    backbone = toy.write_backbone(tmp_path_factory.mktemp("backbone"))
    return toy.SMALL | toy.FAST | {"backbone": str(backbone)}


@pytest.fixture(scope="session")
def tiny_model_dir(tmp_path_factory, toy_corpus, tiny_settings):
    folder = tmp_path_factory.mktemp("tiny")
    restyle.train(toy_corpus, folder, settings=tiny_settings)
    return folder


@pytest.fixture(scope="session")
def pipe(tiny_model_dir):
    return pipeline("style-transfer", model=str(tiny_model_dir))


@pytest.fixture(scope="session")
def sentiment():
    """The bundled model. It downloads its backbone on first use."""
    return pipeline("style-transfer")
