"""The parts of scoring that need no model. Expected values come from the formulas."""

import math

import numpy as np
import pytest
from scipy import stats

from restyle.metrics.bleu import corpus_bleu, rlm_bleu
from restyle.metrics.content_rules import clauses, shared_words
from restyle.metrics.corpus_lms import KneserNey
from restyle.metrics.normalising import as_prose, normalise
from restyle.metrics.resampling import geometric_mean, percentage, perplexity


@pytest.mark.parametrize(
    ("spellings", "tokens"),
    [
        (["Didn't!", "did n't !", "didn’t!", "didn ' t !", "DID N'T!"], "did n't !"),
        (
            ["Joe's (new) café…", "joe 's -LRB- new -RRB- cafe\u0301 ..."],
            "joe 's ( new ) café . . .",
        ),
        (["I cannot, can't", "i can not , ca n't"], "i can not , ca n't"),
        (["“Well-done” $5.50", '" well - done " $ 5 . 50'], '" well - done " $ 5 . 50'),
        (["o'clock 'tis 't"], "o ' clock ' tis ' t"),
        (["", " \t\u00a0"], ""),
    ],
)
def test_raw_and_tokenised_spellings_meet(spellings, tokens):
    assert {normalise(text) for text in [*spellings, tokens]} == {tokens}


def test_case_can_be_kept():
    assert normalise("I DIDN'T, Joe's did.", cased=True) == "I DID N'T , Joe 's did ."


def test_prose_reattaches_clitics_and_punctuation():
    assert as_prose("it 's ( really ) good , is n't it ?") == "it's ( really ) good, isn't it?"


def test_clauses_and_shared_words():
    assert clauses("good food , but sandy seats and ( . ) !") == ["good food", "sandy seats"]
    assert clauses("! !") == ["! !"]
    assert shared_words("a a b !", "a b c d e !") == 2 * 2 / (3 + 5)
    assert shared_words("", "") == 0


def test_corpus_bleu_pools_counts_and_penalises_brevity():
    outputs = ["a b c d e", "p q r s"]
    references = [["a b c d x y"], ["p q r s"]]
    expected = 100 * math.exp(1 - 10 / 9) * (8 / 9 * 6 / 7 * 4 / 5 * 2 / 3) ** 0.25
    assert corpus_bleu(outputs, references).value == pytest.approx(expected)


def test_rows_may_have_different_numbers_of_references():
    score = corpus_bleu(["a b c d e", "p q r s"], [["a b c d x", "x b c d e"], ["p q r s"]])
    assert score.value == 100
    assert "nrefs:var" in score.signature


def test_rlm_bleu_counts_the_empty_tokens_that_punctuation_leaves():
    # "a b ." is read as a, b and two empty tokens: 3 of 4 words and 1 of 3 pairs match.
    score = rlm_bleu(["a b .", "a"], [["a c .", "a b ."], ["a"]])
    assert score.value == pytest.approx(100 * (math.sqrt(3 / 4 * 1 / 3) + 0) / 2)


def test_interval_is_the_binomial_one_and_follows_the_seed():
    score = percentage([1] * 280 + [0] * 120, "")
    expected = 100 * stats.binom.ppf([0.025, 0.975], 400, 0.7) / 400
    assert score.interval(6000, seed=0) == pytest.approx(expected, abs=0.3)
    uneven = percentage(np.sqrt(np.arange(50)), "")
    assert uneven.interval(200, 1) == uneven.interval(200, 1) != uneven.interval(200, 2)


def test_p_value_is_the_sign_test_on_rows_that_differ():
    # Nine rows favour one system and two the other; the other 200 say nothing in a paired test.
    ours = percentage([1] * 9 + [0] * 2 + [0, 1] * 100, "")
    theirs = percentage([0] * 9 + [1] * 2 + [0, 1] * 100, "")
    exact = stats.binomtest(9, 11).pvalue
    assert ours.p_value(theirs, 20_000, 0) == pytest.approx(exact, abs=0.006)
    assert ours.p_value(ours, 200, 0) == 1


def test_perplexity_weighs_tokens_and_the_mean_is_geometric():
    assert perplexity([(math.log(2), 1), (3 * math.log(32), 3)], "").value == pytest.approx(16)
    parts = [percentage([1, 0, 0, 0], ""), percentage([1, 1, 1, 1], "")]
    assert geometric_mean(parts, "").value == pytest.approx(50)


def test_kneser_ney_matches_the_formula_and_sums_to_one():
    model = KneserNey([[0, 2, 3, 0], [0, 2, 3, 0], [0, 3, 0]], words=4)
    # Word 3 ends two of the four distinct bigrams, which end in three distinct words.
    unigram = (2 - 0.75 + 0.75 * 3 / 4) / 4
    bigram = (1 - 0.75 + 0.75 * unigram) / 1
    assert model.probability((0, 2, 3)) == pytest.approx((2 - 0.75 + 0.75 * bigram) / 2)
    for context in [(0, 0), (0, 2), (3, 2), (1, 1)]:
        assert sum(model.probability((*context, word)) for word in range(4)) == pytest.approx(1)
