import io
import random

import joblib
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from pcfgrs import InputError, Treebank, dop

RANDOM = random.Random(0)
# The two classes use the same words, and differ only in how they attach the last.
SHAPES = ("(S (V see) (NP (N {}) (PP (N {}))))", "(S (V see) (NP (N {})) (PP (N {})))")
LABELS = [0, 1] * 6
DOCUMENTS = [
    Treebank(SHAPES[label].format(*RANDOM.choices("abcde", k=2)) for _ in range(3))
    for label in LABELS
]


def test_in_a_pipeline_with_paths_and_joblib(tmp_path):
    paths = [tmp_path / f"{number}.mrg" for number in range(len(DOCUMENTS))]
    for path, document in zip(paths, DOCUMENTS, strict=True):
        document.write(path)
    pipeline = make_pipeline(dop.FragmentVectorizer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"fragmentvectorizer__max_words": [1, 2]}, cv=2)
    assert search.fit(list(map(str, paths)), LABELS).best_score_ == 1
    joblib.dump(search.best_estimator_, saved := io.BytesIO())
    loaded = joblib.load(io.BytesIO(saved.getvalue()))
    assert loaded.predict(DOCUMENTS).tolist() == LABELS
    assert loaded.predict([shape.format("x", "y") for shape in SHAPES]).tolist() == [0, 1]
    names = loaded[:-1].get_feature_names_out()
    assert names[loaded[-1].coef_.argmax()].startswith("(S (V see) (NP (N )) (PP")


def test_columns_are_the_counts_of_the_named_fragments():
    vectorizer = dop.FragmentVectorizer("all", max_depth=2, min_documents=7, top=4)
    matrix = vectorizer.fit_transform(iter(DOCUMENTS)).toarray()
    names = vectorizer.get_feature_names_out()
    assert matrix.tolist() == [dop.count(names, document).tolist() for document in DOCUMENTS]
    everything = dop.fragments(Treebank.concat(DOCUMENTS), 2, None).sort()
    spread = [text for text, _ in everything if dop.document_matrix(text, DOCUMENTS).nnz > 6]
    assert names.tolist() == spread[:4]
    given = clone(dop.FragmentVectorizer(fragments=vectorizer.fragments_))
    assert (given.fit_transform(DOCUMENTS).toarray() == matrix).all()


def test_mistakes():
    with pytest.raises(NotFittedError):
        dop.FragmentVectorizer().transform(DOCUMENTS)
    with pytest.raises(InputError, match="list of documents"):
        dop.FragmentVectorizer().fit("trees/")
    with pytest.raises(InputError, match="no fragments"):
        dop.FragmentVectorizer(min_count=1000).fit(DOCUMENTS)
