"""A log gives the same answers from its file, from its stream and over HTTP."""

import json

import pytest
from jsonschema import validate

WHERE = ["status>=500", "host!=b"]


@pytest.fixture(scope="module")
def log(shared_service, tmp_path_factory):
    path = tmp_path_factory.mktemp("same") / "app.log"
    lines = (
        f"2027-01-02T10:{n:02}:00Z {'ERROR payment failed' if n % 5 == 0 else 'INFO cart saved'} "
        f"in {n % 7}ms host={'abc'[n % 3]} status={200 + 150 * (n % 4)}\n"
        for n in range(60)
    )
    path.write_text("".join(lines))
    shared_service.run("feed", "same-log", path)
    return path


@pytest.mark.parametrize(
    ("query", "parameters"),
    [
        ("templates", {}),
        ("templates", {"where": WHERE, "limit": 1}),
        ("templates", {"level": "warn", "grep": "host=a", "since": "10:10"}),
        ("values", {}),
        ("values", {"template": "payment", "limit": 2}),
        ("values", {"of": "status", "where": WHERE}),
        ("find", {"template": "payment", "where": WHERE}),
        ("find", {"phrase": "in 3ms"}),
        ("phrases", {"min_docs": "2", "level": "error", "examples": 1}),
    ],
)
def test_every_way_of_asking_agrees(shared_service, log, query, parameters):
    flags = []
    for name, value in parameters.items():
        for each in value if isinstance(value, list) else [value]:
            flags += [f"--{name.replace('_', '-')}", each]
    of_file, of_stream = (
        list(map(json.loads, shared_service.run(query, *source, *flags).stdout.splitlines()))
        for source in ([log], ["--stream", "same-log"])
    )
    http, path = shared_service.http, f"/v1/streams/same-log/{query}"
    got = http.get(path, params=parameters).json()
    assert of_file == of_stream == got["rows"] != []
    assert http.post(path, json=parameters).json() == got

    described = http.get("/openapi.json").json()
    operation = described["paths"][f"/v1/streams/{{name}}/{query}"]["post"]
    validate(parameters, operation["requestBody"]["content"]["application/json"]["schema"])
    reply = operation["responses"]["200"]["content"]["application/json"]["schema"]
    validate(got, reply | {"components": described["components"]})
    members = described["components"]["schemas"][reply["$ref"].rpartition("/")[2]]["properties"]
    assert got.keys() <= members.keys()


def test_all_conditions_in_a_url_hold(shared_service, log):
    path = "/v1/streams/same-log/size?where=status>=500&where=&where=host!=b"
    assert shared_service.http.get(path).json()["records"] == sum(n % 4 >= 2 and n % 3 != 1 for n in range(60))
    refused = shared_service.http.get("/v1/streams/same-log/templates?where=colour=red")
    assert (refused.status_code, "'status'" in refused.json()["error"]) == (400, True)


def test_a_large_log_is_fed_in_blocks_and_resumed(shared_service, tmp_path):
    def lines(numbers):
        words = "waited for the answer of the upstream server " * 4
        return "".join(f"2027-01-02T10:00:00Z INFO é {words} {n % 3}ms 10.{n >> 8}.{n & 255}.1\n" for n in numbers)

    path = tmp_path / "large.log"
    for numbers in (range(200_000), range(200_000, 200_010)):
        with path.open("a") as file:
            file.write(lines(numbers))
        shared_service.run("feed", "large-log", path)
    stream = shared_service.client.stream("large-log")
    [row] = stream.templates()
    assert [value.support for value in stream.values(row.id, limit=3)] == [66_670] * 3 + [1] * 3
    for n in (0, 90_000, 150_000, 200_009):
        assert [match.row for match in stream.find(f"10.{n >> 8}.{n & 255}.1")] == [n + 1]
