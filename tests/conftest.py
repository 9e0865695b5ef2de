import os

import pytest
import toy
import toy_pairs
from hypothesis import settings
from transformers import pipeline

import restyle
from restyle.training import dev_scores
from restyle.training.recipes import rewriter as rewriter_recipe

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tiny models should come out alike whether or not the CPU has bf16.
os.environ["ACCELERATE_MIXED_PRECISION"] = "no"
# Rewriting dev sentences takes longer than training a tiny model.
dev_scores.MOST_REWRITES = 8
# A tiny tokenizer spells everyday sentences out letter by letter.
rewriter_recipe.MOST_UNRELATED = 10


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
def settings_for(tiny_settings, tmp_path_factory):
    bart = toy_pairs.write_backbone(tmp_path_factory.mktemp("bart"))
    return {
        "rlm": tiny_settings,
        "backinfer": toy.SMALL_BACKINFER | toy.FAST_BACKINFER,
        "rewriter": toy_pairs.FAST | {"backbone": str(bart)},
    }


@pytest.fixture(scope="session")
def pairs_file(tmp_path_factory):
    return toy_pairs.write_pairs(tmp_path_factory.mktemp("pairs") / "pairs.jsonl")


@pytest.fixture(scope="session")
def rewriter_dir(tmp_path_factory, pairs_file, settings_for):
    folder = tmp_path_factory.mktemp("rewriter")
    restyle.train(None, folder, pairs=pairs_file, settings=settings_for["rewriter"])
    return folder


@pytest.fixture(scope="session")
def rewriter(rewriter_dir):
    return restyle.pipeline(rewriter_dir)


@pytest.fixture(scope="session")
def backinfer_dir(tmp_path_factory, toy_corpus, settings_for):
    folder, settings = tmp_path_factory.mktemp("backinfer"), settings_for["backinfer"]
    restyle.train(toy_corpus, folder, arch="backinfer", settings=settings, keep_stages=True)
    return folder


@pytest.fixture(scope="session")
def backinfer(backinfer_dir):
    return pipeline("style-transfer", model=str(backinfer_dir))


@pytest.fixture(scope="session")
def sentiment():
    """The bundled model. It downloads its backbone on first use."""
    return restyle.pipeline("sentiment")
