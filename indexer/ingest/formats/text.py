"""Plain text, and SPMF's sequence files."""

from indexer.ingest.formats.reader import Next, Reader
from indexer.ingest.mapping import Incoming
from indexer.model.items import Batch


class LineReader(Reader):
    """An item for each line that is not blank."""

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, indexes, used = self.filled_lines(text, then)
        return self.items(Incoming(lines), indexes), used


class CharacterReader(Reader):
    """The text in chunks, wherever its lines end."""

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        return self.placed(Batch.of([text]), [0]) if text.strip("\n") else Batch.of([]), len(text)


class SpmfReader(Reader):
    """A sequence on each line, in which -1 ends an itemset and -2 the sequence."""

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, used = self.whole_lines(text, then)
        sequences = {}
        for number, line in enumerate(lines):
            if (tokens := line.split()) and tokens[0][0] not in "@#%":
                tokens = tokens[: -1 if tokens[-1] == "-2" else None]
                if set(tokens[1::2]) - {"-1"} or {"-1", "-2"} & set(tokens[::2]):
                    problem = (
                        "an itemset does not hold exactly one item. Symbols come one at a time: write 1 -1 2 -1 -2."
                    )
                    raise self.place.error(number, problem)
                sequences[number] = " ".join(tokens[::2])
        return self.items(Incoming(list(sequences.values())), list(sequences)), used
