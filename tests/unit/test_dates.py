"""The one grammar of dates, against what `strftime` and Babel write."""

import random
import time
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_datetime

from indexer import InputError
from indexer.base.dates import AmbiguousDateError, UnknownZoneError, read_date
from indexer.base.times import timestamp
from indexer.ingest.calls import make_batch
from indexer.logs.entries import message_of
from indexer.model.kinds import KINDS

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%B %d, %Y", "%a, %d %b %Y"]
LOOSE_DAYS = ["%A, %B %-d, %Y", "%-dth of %B %Y", "%d-%^b-%y", "%Y年%-m月%-d日", "%Y %b %d", "%b. %-d %Y", "%Y%m%d"]
CLOCKS = ["%H:%M:%S", "%-I:%M:%S %p", "%H:%M:%S.000", "%H:%M:%S,000000"]
ZONES = ["", "%z", " %z", " UTC%z", " %z (CEST)"]


def moments(seed):
    rng = random.Random(seed)
    for _ in range(40):
        zone = timezone(timedelta(minutes=rng.choice([0, -180, 330, 780])))
        yield rng, datetime.fromtimestamp(rng.randrange(10**9, 2 * 10**9), zone)


def seconds_of(moment, form):
    return (moment if "%z" in form else moment.replace(tzinfo=None)).timestamp()


@pytest.mark.parametrize("day", DAYS + LOOSE_DAYS)
def test_a_field_is_read_however_it_is_written(day):
    for rng, moment in moments(day):
        form = f"{day} {rng.choice(CLOCKS)}{rng.choice(ZONES)}"
        assert timestamp(moment.strftime(form)) == seconds_of(moment, form), moment.strftime(form)
        assert timestamp(moment.strftime(day)) == datetime(*moment.timetuple()[:3]).timestamp()


@pytest.mark.parametrize("day", DAYS)
def test_a_stamp_is_read_as_a_field_is(day):
    for rng, moment in moments(day):
        form = f"{day} {rng.choice(CLOCKS)}{rng.choice(ZONES[:4])}"
        line = f"{moment.strftime(form)} INFO up"
        assert (make_batch(KINDS["log"], [line]).times[0], message_of(line)) == (seconds_of(moment, form), "up"), line


@pytest.mark.parametrize(
    ("text", "hour"),
    [
        ("Wed Oct 10 20:00:00 +0000 2018", 20),
        ("8pm UTC, 10 October 2018", 20),
        ("October 10th, 2018 at 12:00 a.m. GMT", 0),
        ("10. Oktober 2018 um 20:00 Uhr UTC", 20),
        ("mer. 10 oct. 2018 20:00:00 CEST", 18),
        ("10 de octubre de 2018 20:00 Z", 20),
        ("2018-10-10 20.00.00 UTC", 20),
        ("Wed Oct 10 2018 20:00:00 GMT+0200 (Central European Summer Time)", 18),
    ],
)
def test_dates_as_people_write_them(text, hour):
    assert timestamp(text) == datetime(2018, 10, 10, hour, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text", ["", "soon", "18:30", "March 2024", "5 March", "1.2.3", "120315", "2024-02-30", "9" * 400]
)
def test_what_is_no_date(text):
    with pytest.raises(InputError, match="is not a time"):
        timestamp(text)


@pytest.mark.parametrize(
    ("zone", "hours"),
    [
        *((zone, -3) for zone in (" -03", "-03", " -0300", "-03:00", " -0300 -03", " UTC-3", " GMT-03:00", " ADT")),
        *((zone, 2) for zone in (" CEST", " +0200 CEST", " SAST", " Europe/Paris", "+02:00[Europe/Paris]", " +02")),
        *[(" +0530", 5.5), (" UTC+5:30", 5.5), (" PDT", -7), (" PST", -8), (" MSK", 3), (" JST", 9), (" EAT", 3)],
        *[(" Etc/GMT+3", -3), (" Etc/GMT-10", 10)],  # these names have POSIX's sign
    ],
)
def test_zones_in_all_their_spellings(zone, hours):
    line = f"2026-07-14 09:00:00.125{zone} [71] LOG:  checkpoint starting"
    expected = datetime(2026, 7, 14, 9, tzinfo=UTC).timestamp() + 0.125 - 3600 * hours
    assert (make_batch(KINDS["log"], [line]).times[0], message_of(line)) == (expected, "checkpoint starting")
    assert timestamp(f"2026-07-14 09:00:00.125{zone}") == expected


@pytest.mark.parametrize("message", ["-10 degrees outside", "POST /cart", "EAT more greens", "+15% more"])
def test_a_message_is_no_zone(message):
    line = f"2026-07-14 09:00:00 {message}"
    assert (make_batch(KINDS["log"], [line]).times[0], message_of(line)) == (timestamp("2026-07-14T09:00"), message)


@pytest.fixture
def in_zone(monkeypatch):
    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()
        read_date.cache_clear()

    yield move
    monkeypatch.undo()
    time.tzset()
    read_date.cache_clear()


def test_a_name_of_several_zones_is_read_only_in_one_of_them(in_zone):
    for name in ("Asia/Shanghai", "America/Chicago"):
        in_zone(name)
        assert timestamp("2026-01-14 09:00 CST") == datetime(2026, 1, 14, 9, tzinfo=ZoneInfo(name)).timestamp()
    in_zone("Europe/Paris")
    for zone in ("CST", "XYZT", "Eastern Time"):
        with pytest.raises(UnknownZoneError, match="TZ"):
            timestamp(f"2026-01-14 09:00 {zone}")


@pytest.mark.parametrize(
    "language", ["fr", "de", "es", "pt", "it", "nl", "sv", "ru", "uk", "tr", "hu", "el", "ja", "ko"]
)
def test_months_in_other_languages(language):
    for days in range(5, 360, 27):
        then = datetime.combine(date.today() - timedelta(days), datetime.min.time())
        line = f"{format_datetime(then, 'MMM dd HH:mm:ss', locale=language)} web shop[41]: cart saved"
        assert (make_batch(KINDS["log"], [line]).times[0], message_of(line)) == (then.timestamp(), "cart saved"), line


def test_a_month_that_languages_disagree_on_is_not_guessed():
    with pytest.raises(AmbiguousDateError, match="LC_TIME"):
        timestamp("5 listopada 2024")
    assert message_of("took 19 11:08:37 in all") == "took 19 11:08:37 in all"


@pytest.mark.parametrize("rest", ["+03 app shop LOG:  up", "EAT LOG:  up", "+03 some_user a_long_database ERROR:  up"])
def test_a_zone_before_a_postgres_level(rest):
    lines = [f"2026-07-14 09:00:00.123 {text}" for text in ("+03 some_user a_long_database came", rest)]
    expected = timestamp("2026-07-14T09:00:00.123"), timestamp("2026-07-14T06:00:00.123Z")
    assert make_batch(KINDS["log"], lines).times.tolist() == pytest.approx(expected, abs=1e-4, rel=0)
