"""The research corpora. These run when RUMORTRACE_DATA names the folder that they are unpacked in."""

import corpora
import orjson
import pytest
from made_up import LOCATOR

import rumortrace as rt


def test_pheme_is_settled_by_the_record(data):
    results = LOCATOR.locate(corpora.read(data, "pheme"))
    assert len(results) == 5718
    assert all(r.stage == "record" and r.source == r.cascade for r in results)


def test_each_story_names_its_earliest_tweet(data):
    results = {r.cascade: r for r in LOCATOR.locate(corpora.read(data, "fakenewsnet"))}
    paths = list((data / "fakenewsnet").glob("*/*.json"))
    assert len(results) == len(paths)
    for path in paths:
        tweets = orjson.loads(path.read_bytes())["children"]
        first = min(tweet["time"] for tweet in tweets)
        earliest = {str(tweet["tweet_id"]) for tweet in tweets if tweet["time"] == first}
        assert results[path.stem].source in earliest
        assert (results[path.stem].stage == "gnn") == (len(earliest) > 1)


@pytest.mark.parametrize("corpus", ["twitter15", "twitter16", "weibo"])
def test_cycles_and_bad_times_cost_little(data, corpus):
    assert rt.evaluate(corpora.read(data, corpus), views="full", baselines=[])[0]["hit@1"] >= 0.99


def test_an_unseen_event_in_the_blind_view(data):
    assert rt.evaluate(corpora.split(data, "pheme").test, views="blind", baselines=[])[0]["hit@1"] >= 0.93


@pytest.mark.parametrize(
    ("sample", "count"), [("fakenewsnet-crawl", 9), ("pheme-5-events", 20), ("pheme-rumour-scheme", 15)]
)
def test_other_releases(data, sample, count):
    results = LOCATOR.locate(rt.read(data / "samples" / sample))
    assert [r.stage for r in results] == ["record"] * count
    assert all(r.observed and (r.source == r.cascade or "fakenewsnet" in sample) for r in results)
