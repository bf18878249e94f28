"""The sentences of a book as it is: wrapped or not, with paragraphs and headings."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, repeat
from typing import NamedTuple

from pcfgrs.text.boundaries import lazy_sentences, looks_finished, split_sentences
from pcfgrs.text.gutenberg import book_lines, has_header
from pcfgrs.text.mending import HYPHENS, IN_BOOKS, Word, mended
from pcfgrs.text.tokenizer import Tokenizer

# Text without sentence ends is handed over in passages of at least this many words, which is more
# than a parser takes.
_MANY_WORDS = 2000
# A longer line is read in parts.
_MANY_CHARACTERS = 1 << 16
# Nobody wraps lines this wide, so a text with such lines has a paragraph on each.
_UNWRAPPED = 160
_LINES_REMEMBERED = 40
# A line that is not this full, beside its neighbours, was ended on purpose.
_FULL = 0.6
_SHORT_LINE = 40

_LINE_END = re.compile(r"\r\n?|\n")
_SPACED = re.compile(r".*\s", re.DOTALL)
_FIRST_LETTER = re.compile(r"[^\W_]")
# It starts from the word before the stop, so that a run of stops is scanned once.
_INNER_STOP = re.compile(r"\w[^\w.?!]*[.?!]\W+[^\W\da-z]")


class Passage(NamedTuple):
    """A sentence or a heading: its displayed words, and where it stands in its source."""

    words: list[str]
    start: int
    end: int
    line: int


def passages(
    chunks: Iterable[str], tokenizer: Tokenizer, note: Callable[[str], None] | None = None
) -> Iterator[Passage]:
    """The sentences of a text that arrives in chunks, in constant memory. Each word is in one.

    With ``note``, Project Gutenberg's header and licence are left out, and it is told so.

    >>> from pcfgrs import Grammar
    >>> tokenizer = Tokenizer(Grammar.english()._core)
    >>> found = passages(["Owls\\n\\nThey hoot. They\\nhunt."], tokenizer)
    >>> [(" ".join(words), start, end) for words, start, end, _ in found]
    [('Owls', 0, 4), ('They hoot.', 6, 16), ('They hunt.', 17, 27)]
    """
    unplaced: deque[Word] = deque()

    def texts(words: Iterable[Word]) -> Iterator[str]:
        for word in words:
            unplaced.append(word)
            yield word.text

    parts = _line_parts(chunks)
    placed = _placed(book_lines(parts, note) if note else zip(parts, repeat(True)))
    typed = chain.from_iterable(_words_of(part, tokenizer) for part in placed)
    for _, paragraph in groupby(mended(typed, tokenizer, IN_BOOKS), lambda word: word.paragraph):
        for sentence in lazy_sentences(texts(paragraph), tokenizer):
            for words in _bounded(sentence):
                own = [unplaced.popleft() for _ in words]
                yield Passage(words, own[0].start, own[-1].end, own[0].line)


def paragraphs(lines: Iterable[str], note: Callable[[str], None]) -> Iterator[tuple[int, str]]:
    """Each paragraph or heading of a book with its line breaks, and the number of its first line.

    Project Gutenberg's header and licence are left out, and ``note`` is told so.

    >>> list(paragraphs(["Owls", "", "They hoot and", "hunt."], print))
    [(1, 'Owls'), (3, 'They hoot and\\nhunt.')]
    """
    parts = _placed(book_lines((f"{line}\n" for line in lines), note))
    filled = (part for part in parts if part.text.strip())
    for _, (first, *others) in groupby(filled, lambda part: part.paragraph):
        yield first.line, "\n".join(part.text.strip() for part in (first, *others))


def is_book(lines: Sequence[str]) -> bool:
    """Whether the first lines of a text show that it is prose, whose line ends mean nothing.

    >>> is_book(["The owl was remark-", "able."]), is_book(["The owl was", "A bat is"])
    (True, False)
    """
    stripped = [line.strip() for line in lines]
    wrapped = [at for at in range(len(lines) - 1) if _goes_on(stripped, at)]
    is_broken = any(
        _ends_broken(line) and " " in line and following[:1].islower()
        for line, following in pairwise(stripped)
    )
    return has_header(lines) or is_broken or len(wrapped) > max(len(lines) // 10, 1)


def _ends_broken(line: str) -> bool:
    return line.endswith(HYPHENS) and line[-2:-1].isalnum()


def _goes_on(lines: Sequence[str], at: int) -> bool:
    """Whether the sentence on a line plainly goes on in the next, and ends soon after."""
    line, following = lines[at][:_MANY_CHARACTERS].strip(), "".join(lines[at + 1 : at + 2])
    is_open = len(line) >= _SHORT_LINE / 2 and not line.islower() and not looks_finished(line)
    return (
        is_open
        and following.lstrip()[:1].islower()
        and any(map(looks_finished, lines[at : at + 9]))
    )


def _bounded(sentence: Iterator[str]) -> Iterator[list[str]]:
    """A sentence whole, or an endless one in parts of which none could pass for a sentence."""
    words = list(islice(sentence, 2 * _MANY_WORDS))
    while len(words) == 2 * _MANY_WORDS:
        yield words[:_MANY_WORDS]
        words = [*words[_MANY_WORDS:], *islice(sentence, _MANY_WORDS)]
    yield words


def _placed(parts: Iterable[tuple[str, bool]]) -> Iterator[Word]:
    """Those parts of lines that are marked as kept, each whole, with its line and paragraph."""
    layout, offset, line, is_new_line = _Paragraphs(), 0, 1, True
    for part, is_kept in parts:
        if not is_kept:
            layout = _Paragraphs(layout.number + 1)
        else:
            if is_new_line:
                layout.read(part)
            yield Word(part, offset, offset + len(part), line, layout.number)
        is_new_line = part.endswith(("\n", "\r"))
        offset, line = offset + len(part), line + is_new_line


def _words_of(part: Word, tokenizer: Tokenizer) -> Iterator[Word]:
    """What stands between the spaces of a part of one line."""
    text, offset, _, line, paragraph = part
    end = 0
    for word in tokenizer.between_spaces(text):
        start = text.index(word, end)
        end = start + len(word)
        yield Word(word, offset + start, offset + end, line, paragraph)


def _line_parts(chunks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends. A very long one comes in parts, cut at a space if it has one."""
    rest = ""
    for chunk in chunks:
        text, start = rest + chunk, 0
        # A last carriage return may be half of a line end.
        for end in _LINE_END.finditer(text, 0, len(text) - text.endswith("\r")):
            yield text[start : end.end()]
            start = end.end()
        while len(text) - start > _MANY_CHARACTERS:
            spaced = _SPACED.match(text, start, start + _MANY_CHARACTERS)
            cut = spaced.end() if spaced else start + _MANY_CHARACTERS
            yield text[start:cut]
            start = cut
        rest = text[start:]
    yield rest


class _Paragraphs:
    """Tells the line ends that close a paragraph or a heading from those that only wrap."""

    def __init__(self, number: int = 0) -> None:
        self.number = number
        self._last = ""
        self._margin = _UNWRAPPED
        self._before_last = ""
        self._after_blank = False
        self._since_unwrapped = _LINES_REMEMBERED

    def read(self, line: str) -> None:
        """Move on to a line."""
        indent, line = len(line) - len(line.lstrip()), line.strip()
        if not line:
            self._after_blank = True
            return
        self._since_unwrapped = 0 if len(line) > _UNWRAPPED else self._since_unwrapped + 1
        is_new = self._starts_paragraph(line, indent > self._margin)
        self.number += is_new
        self._before_last = "" if is_new else self._last
        self._last, self._margin, self._after_blank = line, min(indent, self._margin), False

    def _starts_paragraph(self, line: str, is_indented: bool) -> bool:
        last = self._last
        letter = _FIRST_LETTER.search(line)
        is_broken = _ends_broken(last)
        if letter and letter[0].islower():
            # A page break or double spacing may put a blank line inside a sentence.
            if _SHORT_LINE <= len(last) <= _UNWRAPPED and not looks_finished(last):
                # The text is wrapped here, whatever long lines came before.
                self._since_unwrapped = _LINES_REMEMBERED * (len(line) <= _UNWRAPPED)
            is_whole = len(last) < _SHORT_LINE or looks_finished(last)
            return self._after_blank and is_whole and not is_broken
        if self._after_blank or self._since_unwrapped < _LINES_REMEMBERED:
            return True
        if is_broken or last.endswith((",", ";")):
            return False
        if is_indented and not last[-1:].isalnum() and not last.endswith("."):
            return True
        if not self._before_last and (last.startswith("#") or (last.isupper() > line.isupper())):
            return True
        if last[-1:].isalnum() and self._before_last and not looks_finished(self._before_last):
            # However short, a line in the middle of a sentence is no heading.
            return False
        return len(last) + len(line.split()[0]) < _FULL * max(len(self._before_last), len(line))


def sign_of_running_text(lines: Sequence[str], tokenizer: Tokenizer) -> tuple[int, str] | None:
    """The place of a line that is plainly not one sentence, and what shows it.

    >>> from pcfgrs import Grammar
    >>> tokenizer = Tokenizer(Grammar.english()._core)
    >>> sign_of_running_text(["Owls hoot.", "They hunt at night. Bats do too."], tokenizer)
    (1, 'holds several sentences')
    """
    for at, line in enumerate(lines):
        start = line[:_MANY_CHARACTERS].strip()
        if _INNER_STOP.search(start):
            sentences = split_sentences(tokenizer.words(start), tokenizer)
            if len(list(islice((words for words in sentences if len(words) > 1), 2))) == 2:
                return at, "holds several sentences"
        if _goes_on(lines, at):
            return at, "seems to go on in the next"
    return None
