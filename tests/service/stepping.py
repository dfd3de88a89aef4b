"""A worker's work, done in the test's own process so that it can be broken at any step."""

from indexer.base.run import Run
from indexer.model.queries import Patterns, Phrases
from indexer.store.connection import Store
from indexer.store.roster import WorkerInfo
from indexer.store.streams import StoredStream
from workers.held import HeldStreams
from workers.indexing import Indexing


def work_on(stored):
    indexing = Indexing(stored, Run(), lambda segment, first_item: None)
    indexing.catch_up()
    indexing.tidy()


def load(stored):
    return HeldStreams().current(stored, stored.state(), Run())


def with_a_hook(client, name, hook):
    """The stream on a connection of its own, which calls `hook` before and after each command."""
    store = Store(client.store.address)
    execute = store.redis.execute_command

    def hooked(*command, **options):
        hook()
        reply = execute(*command, **options)
        hook()
        return reply

    store.redis.execute_command = hooked
    return StoredStream(store, name, client.stream(name).stored.id)


class OnePeer:
    def free_peers(self, stream_id):
        return [WorkerInfo("peer", 0, "elsewhere", 1, "", 0)]


def answers_of(ask):
    """What `ask` says to a query for each miner, with the original text, time, key and id of each example."""
    phrases = ask(Phrases(min_docs=1, examples=100))
    patterns, late = ask(Patterns(gap=(0, 2), min_ratio=0.02, max_length=3)), ask(Phrases(min_docs=1, last=5))
    assert len(phrases)
    return list(phrases), list(patterns), list(late), phrases.records
