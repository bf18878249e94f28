"""Sequence taggers: parts of speech, chunks, word boundaries."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

from pcfgrs._base.files import StrPath, blaming, read_bytes
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.memory import warn_of_limits
from pcfgrs._base.running import Progress, chunks, progress_bar, thread_count, whole_number
from pcfgrs._base.saved import SavedModel
from pcfgrs._core import Tagger as CoreTagger
from pcfgrs._core import saved_kind
from pcfgrs.errors import InputError, LimitError
from pcfgrs.maxent.classifier import MaxEnt, _counted
from pcfgrs.maxent.settings import RATE, TOLERANCE, Settings, algorithm_name
from pcfgrs.tagger.scores import TagScores, score_pairs
from pcfgrs.templates import Templates, find_preset
from pcfgrs.text.spans import join_characters, marks_spans, tag_characters
from pcfgrs.text.tokenizer import Tokenizer, batch
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.training import training_trees
from pcfgrs.treebank.treebank import Treebank

Untagged = str | Iterable[str | Sequence[str]]
Tagged = list[tuple[str, ...]]
Corpus = Treebank | Iterable[Tree | str | Iterable[str | Sequence[str]]]

_ITERATIONS = {"gis": 100, "lbfgs": 60, "adagrad": 4}
_SENTENCES_PER_BATCH = 2000
# The best taggings of one sentence, each with its log probability.
Found = list[tuple[Tagged, float]]


class Tagging(NamedTuple):
    """One way to tag a sentence.

    >>> Tagging([("owls", "N")], logprob=0.0).prob
    1.0
    """

    tagged: Tagged
    logprob: float
    """The natural log of the tags' probability, given the words."""

    @property
    def tags(self) -> list[str]:
        """The tags alone.

        >>> Tagging([("owls", "N")], 0.0).tags
        ['N']
        """
        return [token[-1] for token in self.tagged]

    @property
    def prob(self) -> float:
        """The tags' probability, given the words.

        >>> Tagging([("owls", "N")], -math.log(2)).prob
        0.5
        """
        return math.exp(self.logprob)


class Tagger(SavedModel):
    """A maximum-entropy tagger: a model of each tag given the words and the tags before it.

    >>> tagger = Tagger.train([[("owls", "N"), ("hoot", "V")], [("bats", "N"), ("fly", "V")]])
    >>> tagger.tag("cats hoot")
    [('cats', 'N'), ('hoot', 'V')]
    """

    _core: CoreTagger
    _core_type = CoreTagger

    @classmethod
    def train(
        cls,
        tagged_sentences: Corpus,
        threads: int | None = None,
        *,
        preset: str = "pos",
        templates: str | Iterable[str] | None = None,
        algorithm: str | None = None,
        iterations: int | None = None,
        cutoff: int | None = None,
        variance: float | None = None,
        correction: bool | None = None,
        tolerance: float = TOLERANCE,
        rate: float = RATE,
        seed: int = 0,
        dictionary: int | None = None,
        beam: int | None = None,
        as_is: bool = False,
    ) -> Tagger:
        """Train a tagger. The preset decides each option that is left None.

        Args:
            tagged_sentences: Lists of (word, tag), or trees. A token may have further columns
                between the two, such as (word, part of speech, chunk tag). For ``segment``,
                lists of words or spaced strings will do.
            threads: The threads to use, or None for every core. The tagger is the same for any.
            preset: ``pos``, ``chunk``, ``segment`` or ``classic``.
            templates: What the model sees, in place of the preset's templates.
            algorithm: As for ``MaxEnt.train``, and so are the options down to ``seed``.
                ``variance=math.inf`` means no prior.
            dictionary: A word seen this often may only take the tags seen with it; 0 for no limit.
            beam: The hypotheses that tagging keeps after each word.
            as_is: Train on trees even if they fail ``Treebank.check_style``.

        >>> bank = Treebank(["(S (N owls) (V hoot))"])
        >>> Tagger.train(bank, templates="w0 t-1", algorithm="gis")
        <Tagger: 2 tags, 2 templates, 4 features>
        """
        chosen = find_preset(preset)
        compiled = Templates(_given(templates, chosen.templates))
        algorithm = algorithm_name(_given(algorithm, chosen.algorithm))
        settings = Settings(
            algorithm,
            _given(iterations, _ITERATIONS[algorithm]),
            _given(cutoff, chosen.cutoff),
            _given(variance, None if algorithm == "adagrad" else chosen.variance),
            _given(correction, chosen.correction and algorithm == "gis"),
            tolerance,
            rate,
            seed,
        )
        frequent = whole_number("dictionary", _given(dictionary, chosen.dictionary)) or None
        beam = _width("beam", _given(beam, chosen.beam))
        with progress_bar(settings.iterations, "iterations", "training") as progress:
            core = CoreTagger.train(
                _gold(tagged_sentences, chosen.segments, as_is),
                compiled._core,
                settings,
                frequent,
                beam,
                chosen.segments,
                thread_count(threads),
                progress,
            )
        return cls._wrap(core)

    @property
    def model(self) -> MaxEnt:
        """The model of a tag in its context, which has the features and the training report.

        >>> Tagger.train([[("owls", "N"), ("hoot", "V")]]).model.predict(["w0=hoot"])
        'V'
        """
        return MaxEnt._wrap(self._core.model())

    @property
    def templates(self) -> Templates:
        """What the model sees of a context.

        >>> Tagger.train([[("owls", "N")]], templates="w0").templates
        Templates('w0')
        """
        return Templates(self._core.templates().texts())

    @property
    def tags(self) -> tuple[str, ...]:
        """The tags, in order of first appearance.

        >>> Tagger.train([[("owls", "N"), ("hoot", "V")]]).tags
        ('N', 'V')
        """
        return tuple(map(str, self.model.outcomes))

    @property
    def segments(self) -> bool:
        """Whether the tokens are characters, and the tags mark words.

        >>> Tagger.train(["蝙蝠 飞"], preset="segment").segments
        True
        """
        return self._core.segments()

    def tag(self, sentence: Untagged, *, beam: int | None = None) -> Tagged:
        """Each token with its tag. A string is split the way the training data splits words.

        Where the templates read further columns, tokens are tuples, and the tag is added to each.

        >>> Tagger.train([[("owls", "N"), (".", ".")]]).tag("owls.")
        [('owls', 'N'), ('.', '.')]
        """
        return self._one(sentence, 1, beam)[0][0]

    def tag_many(
        self, sentences: Iterable[Untagged], threads: int | None = None, *, beam: int | None = None
    ) -> list[Tagged | None]:
        """``tag`` for each sentence; None, with a warning, for one that is past a limit.

        >>> Tagger.train([[("owls", "N"), ("hoot", "V")]]).tag_many(["owls", ["owls", "hoot"]])
        [[('owls', 'N')], [('owls', 'N'), ('hoot', 'V')]]
        """
        return [best[0][0] if best else None for best in self._many(sentences, 1, beam, threads)]

    def kbest(self, sentence: Untagged, k: int, *, beam: int | None = None) -> list[Tagging]:
        """The ``k`` best taggings that the beam finds, best first. The beam is at least ``k`` wide.

        >>> tagger = Tagger.train([[("fish", "N")]] * 3 + [[("fish", "V")]], templates="w0",
        ...                       algorithm="gis", variance=math.inf)
        >>> [(found.tags, round(found.prob, 6)) for found in tagger.kbest("fish", 5)]
        [(['N'], 0.75), (['V'], 0.25)]
        """
        return list(map(Tagging._make, self._one(sentence, _width("k", k), beam)))

    def kbest_many(
        self,
        sentences: Iterable[Untagged],
        k: int,
        threads: int | None = None,
        *,
        beam: int | None = None,
    ) -> list[list[Tagging] | None]:
        """``kbest`` for each sentence; None, with a warning, for one that is past a limit.

        >>> Tagger.train([[("owls", "N")]]).kbest_many(["owls"], 2)
        [[Tagging(tagged=[('owls', 'N')], logprob=0.0)]]
        """
        found = self._many(sentences, _width("k", k), beam, threads)
        return [list(map(Tagging._make, best)) if best else None for best in found]

    def segment(self, text: str, *, beam: int | None = None) -> list[str]:
        """The words of unspaced text, by a tagger of the ``segment`` preset. Spaces end words too.

        >>> Tagger.train(["猫头鹰 在 叫", "蝙蝠 在 飞"], preset="segment").segment("猫头鹰在飞")
        ['猫头鹰', '在', '飞']
        """
        return _words(text, self.tag(self._unspaced([text])[0], beam=beam))

    def segment_many(
        self, texts: Iterable[str], threads: int | None = None, *, beam: int | None = None
    ) -> list[list[str] | None]:
        """``segment`` for each text; None, with a warning, for one that is past a limit.

        >>> Tagger.train(["蝙蝠 飞"], preset="segment").segment_many(["蝙蝠飞", "蝙 蝠"])
        [['蝙蝠', '飞'], ['蝙', '蝠']]
        """
        texts = self._unspaced(texts)
        pairs = zip(texts, self.tag_many(texts, threads, beam=beam), strict=True)
        return [None if tagged is None else _words(text, tagged) for text, tagged in pairs]

    def _unspaced(self, texts: Iterable[str]) -> list[str]:
        """The texts as a list, if this tagger can segment them."""
        if not self.segments:
            raise InputError("this tagger does not find words; train one with preset='segment'")
        texts = list(texts) if not isinstance(texts, str) else [texts]
        if not all(isinstance(text, str) for text in texts):
            raise InputError("only strings can be segmented")
        return texts

    def evaluate(
        self, tagged_sentences: Corpus, threads: int | None = None, *, beam: int | None = None
    ) -> TagScores:
        """Tag the words of some tagged sentences afresh, and score the result.

        >>> tagger = Tagger.train([[("owls", "N"), ("hoot", "V")]])
        >>> scores = tagger.evaluate([[("bats", "N"), ("hoot", "V")]])
        >>> scores.accuracy, scores.unknown_tokens, scores.unknown_accuracy
        (100.0, 1, 100.0)
        """
        columns = self._core.templates().columns()
        sentences = map(_tokens, _gold(tagged_sentences, self.segments, True))

        def pairs(progress: Progress | None) -> Iterator[tuple[Tagged, Tagged]]:
            for done, gold in enumerate(chunks(sentences, _SENTENCES_PER_BATCH)):
                if progress:
                    progress(done * _SENTENCES_PER_BATCH)
                for token in chain.from_iterable(gold):
                    if not isinstance(token, tuple | list) or len(token) <= columns:
                        fields = "a word" if columns == 1 else f"{columns} columns"
                        found = f"found {token!r:.80}"
                        raise InputError(f"each token needs {fields} and a tag; {found}")
                untagged = [[token[:columns] for token in sentence] for sentence in gold]
                for one, best in zip(gold, self._search(untagged, 1, beam, threads), strict=True):
                    # A score that left out the hardest sentences would mislead.
                    if isinstance(best, LimitError):
                        raise best
                    yield one, best[0][0]

        with progress_bar(None, "sentences", "tagging") as progress:
            return score_pairs(pairs(progress), self._core.knows)

    @lazy_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._core)

    def _search(
        self, sentences: Iterable[Any], best: int, beam: int | None, threads: int | None
    ) -> list[Found | LimitError]:
        beam = _width("beam", _given(beam, self._core.beam()))
        split = [self._split(s) if isinstance(s, str) else _tokens(s) for s in batch(sentences)]
        with progress_bar(len(split), "sentences", "tagging") as progress:
            return self._core.tag(split, best, beam, thread_count(threads), progress)

    def _one(self, sentence: Untagged, best: int, beam: int | None) -> Found:
        (found,) = self._search([sentence], best, beam, threads=1)
        if isinstance(found, LimitError):
            raise found
        return found

    def _many(
        self, sentences: Iterable[Any], best: int, beam: int | None, threads: int | None
    ) -> list[Found | None]:
        found = self._search(sentences, best, beam, threads)
        warn_of_limits(found, stacklevel=3)
        return [None if isinstance(one, LimitError) else one for one in found]

    def _split(self, text: str) -> list[str]:
        return list("".join(text.split())) if self.segments else self._tokenizer.tokens(text)

    def __repr__(self) -> str:
        templates, features = self._core.templates().texts(), self._core.model().sizes()[1]
        sizes = {"tag": len(self.tags), "template": len(templates), "feature": features}
        return f"<Tagger: {_counted(sizes)}>"

    def _repr_html_(self) -> str:
        return self.model._html(repr(self))


def _words(text: str, tagged: Tagged) -> list[str]:
    """The words that the tags of a text's characters mark. Its own spaces end words too."""
    pieces = pairwise(accumulate(map(len, text.split()), initial=0))
    return [word for start, end in pieces for word in join_characters(tagged[start:end])]


def load_model(path: StrPath) -> Tagger | MaxEnt:
    """The tagger or the classifier in a saved file, whichever it holds.

    >>> MaxEnt.train([(["x"], "A")]).save("model.pcfgrs")
    >>> load_model("model.pcfgrs")
    <MaxEnt: 1 outcome, 1 predicate, 1 feature>
    """
    with blaming(path):
        data = read_bytes(path)
        return (MaxEnt if saved_kind(data) == "classifier" else Tagger)._from_bytes(data)


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value


def _width(name: str, value: int) -> int:
    return whole_number(name, value, 1, CoreTagger.MAX_BEAM)


def _tokens(sentence: Any) -> list[Any]:
    if isinstance(sentence, Tree):
        return sentence.leaves()
    if not isinstance(sentence, Iterable):
        raise InputError(f"a sentence is a string or a list of tokens, not {sentence!r:.60}")
    return sentence if isinstance(sentence, list) else list(sentence)


def _gold(corpus: Any, segments: bool, as_is: bool) -> Iterator[Any]:
    """The tagged tokens of each sentence. Trees lose their empty elements."""
    if isinstance(corpus, str | os.PathLike) or not isinstance(corpus, Iterable):
        raise InputError(
            f"expected tagged sentences, which read_tagged gets from a file, not {corpus!r:.60}"
        )
    if not isinstance(corpus, Treebank):
        rest = iter(corpus)
        first = list(islice(rest, 1))
        corpus = chain(first, rest)
        if first and hasattr(first[0], "label"):
            corpus = list(corpus)
            corpus = Treebank(corpus) if all(hasattr(s, "label") for s in corpus) else corpus
    if isinstance(corpus, Treebank):
        sentences: Iterable[Any] = (tree.pos() for tree in training_trees(corpus, as_is).clean())
    else:
        sentences = (_tagged_leaves(s) if hasattr(s, "label") else s for s in corpus)
    return map(_characters, sentences) if segments else iter(sentences)


def _tagged_leaves(tree: Any) -> list[tuple[str, str]]:
    return [pair for cleaned in Treebank([tree]).clean() for pair in cleaned.pos()]


def _characters(sentence: Any) -> list[tuple[str, str]]:
    """A sentence as characters, with tags that mark the boundaries of its words.

    It may be given as a spaced string, as words, as tagged words, or as tagged characters.
    """
    tokens = sentence.split() if isinstance(sentence, str) else _tokens(sentence)
    try:
        if all(not isinstance(token, str) and len(token[0]) == 1 for token in tokens):
            tags = {token[-1] for token in tokens}
            if marks_spans(tags) and "O" not in tags:
                tokens = join_characters(tokens)
        words = [token if isinstance(token, str) else token[0] for token in tokens]
        return tag_characters(" ".join(words).split())
    except (TypeError, LookupError):
        raise InputError(f"expected a list of words; found {sentence!r:.80}") from None
