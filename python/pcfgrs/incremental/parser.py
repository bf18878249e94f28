"""The incremental parser as users call it: word-by-word measures, as tables."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.running import one_of, real_number, whole_number
from pcfgrs.errors import InputError, PcfgrsWarning
from pcfgrs.formats.dataframes import FrameTable
from pcfgrs.formats.user_tables import UserTable
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.incremental.annotation import Annotation
from pcfgrs.incremental.columns import as_array
from pcfgrs.incremental.combining import Columns
from pcfgrs.incremental.design import GUESS, Choices
from pcfgrs.incremental.links import obstacles
from pcfgrs.incremental.notes import Notes
from pcfgrs.incremental.options import Options
from pcfgrs.incremental.own_trees import Trees, head_rules
from pcfgrs.incremental.regions import measure_strings
from pcfgrs.incremental.states import Engine, State
from pcfgrs.incremental.words import WordMeasurer
from pcfgrs.parser.parser import Parser
from pcfgrs.text.tokenizer import Text, batch
from pcfgrs.tree.tree import Tree
from pcfgrs.tree.walking import HeadRules

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

_Table = TypeVar("_Table", bound=UserTable)

# In a text of at least this many tokens, a majority of unknown words shows that the grammar does
# not fit the text.
_TOKENS_TO_JUDGE_BY = 100
# This many of a grammar's trees, drawn with a fixed seed, show what labels and tags it has.
_TREES_TO_JUDGE_BY = 40


class Part(NamedTuple):
    """Some rows of a table of measures, as `IncrementalParser.stream` gives them.

    >>> (part,) = IncrementalParser(Grammar.from_string("S -> 'owls' | 'bats'")).stream("bats")
    >>> part.columns["word"], part.columns["surprisal"]
    (['bats'], [1.0])
    """

    columns: Columns
    """The columns of ``metrics``, as lists."""
    notes: Notes
    """What the user should be told about all the rows so far."""


class IncrementalParser:
    """Reads sentences from left to right, exactly, over all of a grammar's derivations.

    Args:
        client: A Dask client, on whose cluster tables are measured.
        prune: For large corpora: the tables come from a chart that drops whatever holds less than
            about this share of the prefix's probability. At ``1e-9`` that is several times faster,
            and surprisal is as a rule within 0.001 bits. A table then has the threshold in
            ``attrs["prune"]``. By default nothing is pruned, and states never are.
        tree_prune: The columns that come from a sentence's best tree, such as ``tag``, use a
            `Parser` with this ``prune``. Under a latent grammar it prunes by default, and a table
            then has the threshold in ``attrs["tree_prune"]``; 0 prunes nothing.
        heads: Head rules or their file. The measures of memory, such as ``dependency_length``, need
            them unless the trees have Penn's labels or are dependency trees.

    >>> grammar = Grammar.from_string("S -> 'owls' V\\nV -> 'hoot' [0.75] | 'sing' [0.25]")
    >>> IncrementalParser(grammar).metrics("owls sing").surprisal.tolist()
    [0.0, 2.0]
    """

    def __init__(
        self,
        grammar: Grammar,
        threads: int | None = None,
        *,
        client: Client | None = None,
        prune: float | None = None,
        tree_prune: float | None = None,
        heads: HeadRules | StrPath | None = None,
    ) -> None:
        self._engine = Engine(grammar, threads, client=client)
        self._prune = 0.0 if prune is None else real_number("prune", prune, 0, 0.5)
        if tree_prune is not None:
            tree_prune = real_number("tree_prune", tree_prune, 0, 0.5)
        self._tree_prune, self._heads = tree_prune, head_rules(heads)
        self._parser: Parser | None = None
        self._obstacles: dict[str, InputError] | None = None

    @property
    def grammar(self) -> Grammar:
        """The grammar that is read with."""
        return self._engine.grammar

    @property
    def prune(self) -> float:
        """The share of the prefix below which the chart for tables drops an item; 0 if it is exact.

        >>> reader = IncrementalParser(Grammar.english(), prune=1e-9)
        >>> reader.prune, reader.metrics("Owls hoot.").attrs["prune"]
        (1e-09, 1e-09)
        """
        return self._prune

    @property
    def tree_prune(self) -> float:
        """The threshold of the search for best trees, as `Parser.prune`; 0 if it is exact."""
        return self._tree_parser().prune

    def metrics(
        self,
        sentences: str | Iterable[Text],
        end: bool = False,
        *,
        unit: str | None = None,
        split: bool = True,
        conveyed: bool = False,
        ratio: bool = False,
        add: str | Iterable[str] | None = None,
        entropy: bool = True,
        punctuation: bool = True,
        marks: str | None = None,
        plain: bool = False,
        lags: int = 0,
        trees: Trees | None = None,
        client: Client | None = None,
    ) -> pd.DataFrame:
        """A table with a row for each word of some strings or token lists.

        The columns are ``sentence`` (from 0), ``position`` (from 1), ``word``, ``surprisal``,
        ``entropy``, ``entropy_reduction``, ``entropy_change`` (all in bits), ``prefix_logprob``
        (a natural log), ``unknown``, and ``text``, the number of the input that the row is from.

        Args:
            end: Add a row ``</s>`` for the end of each sentence.
            unit: ``"word"`` for a row for each displayed word, such as ``didn't``, or ``"token"``.
                By default it is the word, or with ``marks`` the region.
            split: Start afresh where a string runs on past the end of a sentence.
                A token list is never split.
            conveyed: Add the entropy at the start minus the entropy now.
            ratio: Add the probability of the best analysis over that of the next best.
            add: The names of more columns, such as ``syntactic_surprisal`` and ``tag``, or
                ``"all"``. The manual's page on measures lists them.
            entropy: False leaves out ``entropy`` and its change and reduction, and is faster.
            punctuation: False leaves the share of punctuation out of each row. It is still read.
            marks: Characters that stand between regions, such as ``"|"``; a column ``region``
                then numbers them from 1. With ``""``, whatever looks like a mark or markup is text.
            plain: Read ``_`` between words as a space, and leave out tags such as ``<eos>``.
            lags: Add the measures of this many rows before, as ``surprisal_lag1`` and so on.
                They are NaN at the start of a text.
            trees: Your own trees of these sentences, in their order. The columns that come from a
                tree are then theirs; if ``add`` names none, all of them are added.
            client: Run on this Dask client's cluster.

        >>> reader = IncrementalParser(Grammar.english())
        >>> reader.metrics("It didn't rain. We left.")[["sentence", "position", "word"]]
           sentence  position    word
        0         0         1      It
        1         0         2  didn't
        2         0         3   rain.
        3         1         1      We
        4         1         2   left.
        """
        import pandas as pd

        if isinstance(sentences, pd.DataFrame):
            raise InputError("metrics takes sentences; for a table of stimuli, use annotate")
        (part,) = self.stream(
            sentences,
            size=None,
            unit=one_of("unit", unit, ("word", "token")) if unit else None,
            split=split,
            end=end,
            conveyed=conveyed,
            ratio=ratio,
            add=add,
            entropy=entropy,
            punctuation=punctuation,
            marks=marks,
            plain=plain,
            lags=lags,
            trees=trees,
            client=client,
        )
        table = pd.DataFrame({name: as_array(name, own) for name, own in part.columns.items()})
        return _with_notes(table, part.notes)

    def stream(
        self,
        sentences: str | Iterable[Text],
        *,
        size: int | None = 30_000,
        trees: Trees | None = None,
        client: Client | None = None,
        **options: Any,
    ) -> Iterator[Part]:
        """The table of `metrics`, in parts of about ``size`` words, for input of any length.

        The options are those of `metrics`, and ``unit="row"`` gives a row for each string. There is
        at least one part. It needs no pandas, and gives no warnings: they are in the parts' notes.

        >>> reader = IncrementalParser(Grammar.from_string("S -> 'owls' | 'bats'"))
        >>> [part.columns["word"] for part in reader.stream(["owls", "bats"], size=1)]
        [['owls'], ['bats']]
        """
        size = None if size is None else whole_number("size", size, 1)
        unit = options.pop("unit", None) or ("row" if options.get("marks") else "word")
        measurer = self._measurer(Options(unit, **options), trees, client)
        if unit == "row" or measurer.options.marks:
            tables = measure_strings(measurer, map(_string, batch(sentences)), size)
        else:
            tables = measurer.texts(batch(sentences), size)
        return (Part(columns, measurer.notes) for columns in tables)

    def annotate(
        self,
        frame: pd.DataFrame,
        text: Hashable | list[Hashable] | None = None,
        by: Hashable | Sequence[Hashable] | None = GUESS,
        *,
        regions: str | Sequence[Hashable] | None = None,
        separately: bool = False,
        context: Hashable | None = None,
        order: Hashable | None = None,
        missing: str | None = None,
        pause: float | None = None,
        onset: Hashable | None = None,
        offset: Hashable | None = None,
        prefix: str = "",
        unit: str = "row",
        split: bool = True,
        conveyed: bool = False,
        ratio: bool = False,
        add: str | Iterable[str] | None = None,
        entropy: bool = True,
        punctuation: bool = True,
        marks: str | None = None,
        plain: bool = False,
        lags: int = 0,
        trees: Trees | None = None,
        client: Client | None = None,
    ) -> pd.DataFrame:
        """A copy of a table of words, regions or sentences, with the measures added.

        Rows that agree in ``by`` are read as one text, in the order of the table. A row of several
        words has the sum of their surprisals, reductions and changes, and the entropy after the
        last. ``sentence_starts`` counts the sentences that begin in a row. The other columns and
        options are those of ``metrics``. The table is checked as ``pcfgrs surprisal`` checks it.

        Args:
            text: The column that holds the text; by default ``word``, or one with another usual
                name. A list of several gives each its own measures: ``ambiguous_surprisal`` and so
                on.
            by: One column or a list of them; None reads each row by itself. By default they are
                ``sentence`` and any others that are named like ``item`` or ``condition``.
            regions: In place of ``text``, the columns that each row's text runs across. A row comes
                back for each of them, with its name in ``region``.
            separately: Score several columns of ``text`` each by itself, even if they seem to
                continue one another.
            context: A column of the words that come before each row's text. Each row is then read
                by itself, and has the measures of its text alone. A blank (``___``) ends it.
            order: A column of numbers that gives the reading order within each text.
            missing: What stands for no text, such as ``"NA"``. With ``""``, every cell is text.
            pause: Among time-aligned words, a silence at least this long ends a sentence. It is in
                the unit of the table's times. A transcript without stops needs this or a column of
                sentences.
            onset: The column of times at which words begin; by default one named like ``onset``.
            offset: The same for their ends. Without one, a column ``duration`` serves.
            prefix: Put before the name of each added column.
            unit: ``"row"`` keeps the rows as they are. ``"word"`` or ``"token"`` repeats each row
                for its words or tokens.

        >>> import pandas as pd
        >>> grammar = Grammar.from_string("S -> 'owls' V\\nV -> 'hoot' [0.75] | 'sing' [0.25]")
        >>> stimuli = pd.DataFrame({"item": [1, 1, 1], "region": ["owls", "", "sing"]})
        >>> table = IncrementalParser(grammar).annotate(stimuli, text="region", by="item")
        >>> table.surprisal.tolist()
        [0.0, 0.0, 2.0]
        >>> wide = pd.DataFrame({"noun": ["owls"], "verb": ["sing"]})
        >>> IncrementalParser(grammar).annotate(wide, regions=["noun", "verb"]).surprisal.tolist()
        [0.0, 2.0]
        """
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"annotate takes a pandas DataFrame, not {type(frame).__name__}")
        table = FrameTable(frame)
        annotation = self.annotate_table(
            table,
            text=text,
            by=by,
            regions=regions,
            separately=separately,
            context=context,
            order=order,
            missing=missing,
            pause=pause,
            onset=onset,
            offset=offset,
            prefix=prefix,
            unit=unit,
            split=split,
            conveyed=conveyed,
            ratio=ratio,
            add=add,
            entropy=entropy,
            punctuation=punctuation,
            marks=marks,
            plain=plain,
            lags=lags,
            trees=trees,
            client=client,
        )
        notes = annotation.notes
        # To group by `sentence` alone is the documented default, and no guess.
        if annotation.by != ["sentence"]:
            notes.doubts[:0] = notes.guesses
        if notes.tokens >= _TOKENS_TO_JUDGE_BY and (message := notes.about_unknown_words()):
            notes.doubts.append(InputError(message))
        result = frame.iloc[annotation.source].copy()
        for name, values in annotation.arrays().items():
            result[name] = values
        keeps_rows = unit == "row" and not marks and regions is None
        return _with_notes(result if keeps_rows else result.reset_index(drop=True), notes)

    def annotate_table(
        self,
        table: _Table,
        *,
        trees: Trees | None = None,
        client: Client | None = None,
        **options: Any,
    ) -> Annotation[_Table]:
        """`annotate` for a table as its file has it, which can be written back row for row.

        The options are those of `annotate`. It needs no pandas, and gives no warnings: they are in
        the result's notes.

        >>> from pathlib import Path
        >>> from pcfgrs.formats.stimuli import StimulusFile
        >>> _ = Path("items.csv").write_text("item;text\\n01;owls\\n")
        >>> reader = IncrementalParser(Grammar.from_string("S -> 'owls' | 'bats'"))
        >>> reader.annotate_table(StimulusFile("items.csv").table(), entropy=False).write("out.csv")
        >>> Path("out.csv").read_text().splitlines()[1][:9]
        '01;owls;1'
        """
        if not isinstance(table, UserTable):
            raise InputError(f"expected the table of a StimulusFile, not {type(table).__name__}")
        if options.get("end"):
            raise InputError("the end of a sentence gets a row only in plain text, not in a table")
        named = [field.name for field in fields(Choices) if field.name in options]
        choices = Choices(**{name: options.pop(name) for name in named})
        unit = options.pop("unit", None) or "row"
        return Annotation(table, choices, self._measurer(Options(unit, **options), trees, client))

    def start(self) -> State:
        """The state before the first word.

        >>> grammar = Grammar.from_string("S -> 'owls' V\\nV -> 'hoot' [0.75] | 'sing' [0.25]")
        >>> IncrementalParser(grammar).start().advance("owls").advance("sing").surprisal
        2.0
        """
        return self._engine.start()

    def __repr__(self) -> str:
        pruning = f", prune={self._prune:g}" if self._prune else ""
        pruning += "" if self._tree_prune is None else f", tree_prune={self._tree_prune:g}"
        heads = f", heads={self._heads!r}" if self._heads else ""
        return f"IncrementalParser({self.grammar!r}{pruning}{heads})"

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(
            type(self), prune=self._prune, tree_prune=self._tree_prune, heads=self._heads
        )
        return make, (self.grammar, self._engine.threads)

    def _tree_parser(self) -> Parser:
        """The parser for best trees, which is made when a column first needs it."""
        if self._parser is None:
            threads, client = self._engine.threads, self._engine.client
            self._parser = Parser(self.grammar, threads, client=client, prune=self._tree_prune)
            # The table's own notes say if its text is a transcript.
            self._parser._grammar_name = None
        return self._parser

    def _measurer(
        self, options: Options, trees: Trees | None, client: Client | None
    ) -> WordMeasurer:
        if trees is None and options.needs_heads:
            if self._obstacles is None:
                sampler = _core.Sampler(self.grammar._core)
                drawn, _, _ = sampler.trees(0, 0, _TREES_TO_JUDGE_BY, None, 1)
                self._obstacles = obstacles(list(map(Tree._wrap, drawn)), self._heads)
            options.leave_out(self._obstacles)
        parser = self._tree_parser() if trees is None and options.needs_trees else None
        return WordMeasurer(self._engine, parser, options, client, self._prune, self._heads, trees)


def _string(text: Text) -> str:
    if not isinstance(text, str):
        raise InputError("marks and whole rows are for strings, not for lists of tokens")
    return text


def _with_notes(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """The table, once the caller of a public method has been warned of what the notes hold."""
    doubts = filter(None, [*notes.doubts, notes.transcript])
    messages = [*map(str, doubts), notes.about_trees()]
    if notes.too_long:
        messages.append(
            f"{len(notes.too_long)} sentence(s) over the length limit, or too long for the memory "
            f"that is left, have NaN for every measure; the first begins {notes.too_long[0]!r}"
        )
    for message in filter(None, messages):
        warnings.warn(message, PcfgrsWarning, stacklevel=3)
    # Most tables that could have these notes do have them, so a warning would only distract from
    # the rarer ones.
    for name in ("prune", "tree_prune", "unproved_ratios"):
        if value := getattr(notes, name):
            table.attrs[name] = value
    return table
