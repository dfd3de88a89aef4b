"""Log files, whose lines may be text, JSON or both."""

from indexer.ingest.formats.reader import Next, Reader
from indexer.ingest.joining import Joiner
from indexer.model.items import Batch


class LogReader(Reader):
    has_fields = True

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, used = self.whole_lines(text, then)
        joiner = Joiner(self.kind, self.options, self.state)
        joined = joiner.joined(lines, more_follow=then is Next.MORE, may_go_on=then is Next.PAUSE)
        if waiting := lines[joined.used :]:
            used -= sum(map(len, waiting)) + len(waiting)
        if self.options.field and joined.entries.objects:
            self.choose_field(joined.entries.objects.members)
        batch = self.items(joined.entries, joined.starts)
        if then is Next.PAUSE:  # what comes after a silence is not of this time
            self.state["time"] = None
        return batch, used
