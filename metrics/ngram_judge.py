"""The default judge: logistic regression on TF-IDF of words and word pairs."""

from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from ..text.errors import InputError
from .caching import Arrays, pack_words, unpack_words
from .judges import FittedJudge
from .resampling import Array
from .style_corpus import StyleCorpus

_vectoriser = partial(
    TfidfVectorizer, lowercase=False, tokenizer=str.split, token_pattern=None, ngram_range=(1, 2)
)


class NgramJudge(FittedJudge):
    recipe = "ngram1"

    def _fit(self, corpus: StyleCorpus) -> Arrays:
        vectoriser = _vectoriser(min_df=2)
        try:
            features = vectoriser.fit_transform(corpus.texts)
        except ValueError as error:
            raise InputError(
                f"no word occurs in two of the corpus's {len(corpus.texts)} texts, so no judge can "
                "be fitted; add more text, or name a pretrained judge"
            ) from error
        binary = len(corpus.styles) == 2
        regression = LogisticRegression(
            solver="liblinear" if binary else "lbfgs",
            class_weight="balanced",
            C=10,
            max_iter=1000,
            random_state=0,
        ).fit(features, corpus.labels)
        weights = np.column_stack([regression.coef_, regression.intercept_])
        if binary:
            # A sigmoid is a softmax whose first logit is zero.
            weights = np.vstack([np.zeros_like(weights), weights])
        terms = pack_words(vectoriser.get_feature_names_out())
        return {"terms": terms, "idf": vectoriser.idf_, "weights": weights.T}

    def _restore(self, arrays: Arrays) -> None:
        self._features = _vectoriser(vocabulary=unpack_words(arrays["terms"]))
        self._features.idf_ = arrays["idf"]
        self._weights, self._bias = arrays["weights"][:-1], arrays["weights"][-1]

    def _probabilities(self, texts: list[str]) -> Array:
        return softmax(self._features.transform(texts) @ self._weights + self._bias, axis=1)
