"""Each platform's published format, on made-up records."""

import io
import json
import pickle

import numpy as np
import pytest
import scipy.sparse
from made_up import LOCATOR, answers, by_id, tweet

import rumortrace as rt


def snowflake(second):
    return str((1_700_000_000_000 + 1000 * second - 1_288_834_974_657) << 22)


A, B, C, D, E = map(snowflake, range(5))


def v2(id, author, root=None, **references):
    kinds = [{"type": kind, "id": other} for kind, other in references.items()]
    return {
        "id": id,
        "text": f"text {id}",
        "author_id": author,
        "conversation_id": root or id,
        "edit_history_tweet_ids": [id],
        "referenced_tweets": kinds,
    }


def test_x_v2_pages_and_flattened_tweets_agree(write):
    ann = {"id": "1", "username": "ann", "public_metrics": {"followers_count": 9}}
    original, others = v2(A, "1"), [v2(B, "2", A, replied_to=A), v2(C, "3", retweeted=A), v2(D, "4", quoted=A)]
    page = write(
        "page.jsonl",
        [{"data": others, "includes": {"users": [ann], "tweets": [original]}}, {"meta": {"result_count": 0}}],
    )
    flat = [t | {"referenced_tweets": [t["referenced_tweets"][0] | original | {"author": ann}]} for t in others]
    assert answers(page) == answers(write("flat.jsonl", flat)) == {A: (A, "root", 3), D: (D, "earliest", 1)}
    assert by_id(rt.read(page)[0])[A]["followers"] == 9


def test_x_a_deleted_root_has_its_time_and_author(write):
    replies = [v2(B, "2", A, replied_to=A) | {"in_reply_to_user_id": "1"}, v2(D, "3", A, replied_to=C)]
    cascades = rt.read(write("x.jsonl", replies))
    (result,) = LOCATOR.locate(cascades)
    assert (result.source, result.user, result.observed, result.basis, result.posts) == (A, "1", False, "root", 2)
    assert by_id(cascades[0])[A]["time"] == "2023-11-14T22:13:20Z"


def test_x_v2_fields_named_after_posts_read_the_same(write):
    ann = {"id": "1", "public_metrics": {"tweet_count": 7}}
    original = v2(A, "1") | {
        "note_tweet": {"text": "long", "entities": {"urls": [{"expanded_url": "https://a.example"}]}}
    }
    others = [v2(B, "2", A, replied_to=A), v2(C, "3", retweeted=A), v2(D, "4", A, replied_to=B)]
    text = "\n".join(
        map(json.dumps, [{"data": others[:2], "includes": {"users": [ann], "tweets": [original]}}, others[2]])
    )
    older, newer = (rt.read(write("x.jsonl", text.replace("tweet", word))) for word in ("tweet", "post"))
    assert newer.json_lines() == older.json_lines()
    assert (len(newer[0]), by_id(newer[0])[D]["parent"]) == (4, B)
    assert [by_id(newer[0])[A][name] for name in ("text", "urls", "posts")] == ["long", ["https://a.example"], 7]


@pytest.mark.parametrize(
    ("name", "record", "expected"),
    [
        ("a.json", {"id": "1", "account": {"acct": "ann"}, "content": "<p>hi</p>"}, "1"),
        (
            "e/x/source-tweet/x.json",
            {"kind": "t3", "data": {"id": "x", "author": "ann", "title": "hi", "ups": "0" * 50}},
            "t3_x",
        ),
    ],
)
@pytest.mark.parametrize("sort_keys", [False, True])
def test_the_order_of_keys_does_not_hide_the_platform(write, name, record, expected, sort_keys):
    ((row,),) = (cascade.records() for cascade in rt.read(write(name, json.dumps(record, sort_keys=sort_keys))))
    assert (row["id"], row["user"], row["text"]) == (expected, "ann", "hi")


def test_x_edits_are_one_post(write):
    versions = [v2(id, "1") | {"edit_history_tweet_ids": [A, B]} for id in (B, A)]
    assert answers(write("x.jsonl", [*versions, v2(C, "2", B, replied_to=B)])) == {A: (A, "root", 2)}


def test_x_v1_stream_and_search(write):
    original = tweet(10, 0, extended_tweet={"full_text": "the whole text"})
    tweets = [
        tweet(11, 1, retweeted_status=original),
        tweet(12, 2, 10),
        tweet(13, 3, quoted_status=original, quoted_status_id_str="10"),
    ]
    expected = {"10": ("10", "root", 3), "13": ("13", "earliest", 1)}
    assert answers(write("search.json", json.dumps({"statuses": tweets}, indent=1))) == expected
    assert answers(write("jq.json", "\n".join(json.dumps(t, indent=2) for t in tweets))) == expected
    stream = write("stream.jsonl", [*tweets, {"limit": {"track": 5}}, {"delete": {"status": {"id_str": "12"}}}])
    assert answers(stream) == expected | {"10": ("10", "root", 2)}
    assert by_id(rt.read(stream)[0])["10"]["text"] == "the whole text"


def uri(number):
    return f"at://did:plc:u{number}/app.bsky.feed.post/{number}"


def record(parent=None):
    """Its client's clock is wrong, and says that replies came first."""
    reply = {"reply": {"parent": {"uri": uri(parent)}, "root": {"uri": uri(0)}}} if parent is not None else {}
    return {"text": "a post", "createdAt": "2001-01-01T00:00:00Z" if reply else "2026-01-01T00:00:00Z", **reply}


def test_bluesky_thread_of_any_depth(write):
    def view(i):
        post = {
            "uri": uri(i),
            "author": {"did": f"did:plc:u{i}"},
            "record": record(i - 1 if i else None),
            "indexedAt": 1_800_000_000 + i,
        }
        return json.dumps(post)

    nested = (
        "".join(f'{{"post": {view(i)}, "replies": [' for i in range(2, 1000))
        + '{"uri": "x", "blocked": true}'
        + "]}" * 998
    )
    thread = f'{{"thread": {{"post": {view(1)}, "parent": {{"post": {view(0)}}}, "replies": [{nested}]}}}}'
    assert answers(write("thread.json", thread)) == {uri(0): (uri(0), "root", 1000)}


def test_jetstream(write):
    def event(number, collection="post", operation="create", **commit):
        commit |= {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": str(number)}
        return {
            "did": f"did:plc:u{number}",
            "time_us": 1_800_000_000_000_000 + number,
            "kind": "commit",
            "commit": commit,
        }

    subject = {"subject": {"uri": uri(0)}}
    events = [
        event(0, record=record()),
        event(2, record=record(1)),
        event(3, "repost", record=subject),
        event(4, "like", record=subject),
    ]
    events += [{"did": "did:plc:u9", "kind": kind, kind: {"did": "did:plc:u9"}} for kind in ("identity", "account")]
    assert answers(write("j.jsonl", [*events, event(8, operation="delete")])) == {uri(0): (uri(0), "root", 3)}
    (result,) = LOCATOR.locate(rt.read(write("j.jsonl", [event(0, operation="delete"), *events])))
    assert (result.source, result.observed, result.user, result.posts) == (uri(0), False, None, 2)


def test_mastodon(write):
    def status(id, parent=None, **more):
        content = '<p><span class="h-card"><a href="x">@<span>ann</span></a></span> 1 &lt; 2</p><p>yes<br />no</p>'
        return {
            "id": id,
            "created_at": f"2026-01-0{id}T00:00:00Z",
            "in_reply_to_id": parent,
            "content": content,
            "account": {"acct": f"u{id}"},
        } | more

    context = write("context.json", {"ancestors": [status("1")], "descendants": [status("3", "2"), status("4", "3")]})
    assert answers(context) == {"1": ("1", "root", 3)}
    assert by_id(rt.read(context)[0])["1"]["text"] == "@ann 1 < 2\nyes\nno"
    assert answers(write("timeline.json", [status("5", reblog=status("1"))])) == {"1": ("1", "root", 2)}


def test_reddit_api_and_dumps(write):
    def listing(*children):
        return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in children]}}

    common = {"subreddit": "town", "link_id": "t3_s"}
    submission = {
        "id": "s",
        "subreddit": "town",
        "author": "ann",
        "created_utc": 1.0,
        "title": "Dam &amp; flood",
        "selftext": "",
    }
    deleted = common | {"id": "a", "parent_id": "t3_s", "author": "[deleted]", "body": "[removed]", "created_utc": "2"}
    orphan = common | {"id": "c", "parent_id": "t1_b", "author": "cy", "body": "no", "created_utc": 4, "replies": ""}
    more = ("more", {"id": "z", "parent_id": "t1_a", "children": ["z", "y"]})
    api = write(
        "api.json", [listing(("t3", submission)), listing(("t1", deleted | {"replies": listing(more)}), ("t1", orphan))]
    )
    dumps = write("RS.jsonl", [submission]), write("RC.jsonl", [deleted, orphan])
    assert answers(api) == answers(*dumps) == {"t3_s": ("t3_s", "root", 3)}
    posts = by_id(rt.read(api)[0])
    assert (posts["t3_s"]["text"], posts["t1_a"].get("user"), posts["t1_a"].get("text")) == ("Dam & flood", None, None)
    assert answers(write("flat.csv", "id,parent_id,link_id\ns,,\na,t3_s,t3_s\nc,t1_b,t3_s\n")) == {
        "s": ("s", "root", 3)
    }


def test_weibo_of_ma_et_al(write, tmp_path):
    posts = [
        {
            "uid": 5 + i,
            "mid": str(70 + i),
            "parent": "70" if i else None,
            "t": 1_350_000_000 + i,
            "text": "好",
            "followers_count": i,
        }
        for i in range(3)
    ]
    write("Weibo.txt", "eid:70\tlabel:1\t70 71 72\n")
    path = write("Weibo/70.json", json.dumps(posts, indent=1))
    assert answers(tmp_path) == answers(path) == {"70": ("70", "root", 3)}
    assert rt.read(path)[0].rumor


@pytest.fixture
def upfd(write, tmp_path):
    def saved(save, value):
        save(file := io.BytesIO(), value)
        return file.getvalue()

    write("politifact/raw/A.txt", "0, 1\n0, 2\n2, 3\n4, 5\n")
    write("politifact/raw/node_graph_id.npy", saved(np.save, [0, 0, 0, 0, 1, 1]))
    write("politifact/raw/graph_labels.npy", saved(np.save, [1.0, 0.0]))
    for width, kind in enumerate(["bert", "spacy", "profile", "content"], 1):
        write(
            f"politifact/raw/new_{kind}_feature.npz",
            saved(scipy.sparse.save_npz, scipy.sparse.csr_matrix(np.arange(6.0)[:, None].repeat(width, 1))),
        )
    write("pol_id_time_mapping.pkl", pickle.dumps(dict(enumerate(["", 20, 10, 30, "", 5]))))
    write(
        "pol_id_twitter_mapping.pkl", pickle.dumps(dict(enumerate(["politifact1", "a", "b", "c", "politifact2", "d"])))
    )
    return tmp_path


def test_upfd(upfd):
    assert (
        answers(upfd)
        == answers(upfd / "politifact")
        == {"politifact1": ("2", "earliest", 3), "politifact2": ("5", "earliest", 1)}
    )
    assert answers(upfd, article_as_root=True) == {"politifact1": ("0", "root", 4), "politifact2": ("4", "root", 2)}
    for width, kind in enumerate(["bert", "spacy", "profile", "content"], 1):
        cascades = rt.read(upfd, upfd_features=kind).view("blind")
        assert cascades.vectors().tolist() == [[int(id)] * width for cascade in cascades for id in cascade.ids]


def test_a_pickles_code_is_never_run(upfd, write):
    class Touch:
        def __reduce__(self):
            return open, (str(upfd / "touched"), "w")

    write("pol_id_time_mapping.pkl", pickle.dumps({0: Touch()}))
    with pytest.raises(rt.ReadError, match=r"pol_id_time_mapping.pkl: .*only plain data"):
        rt.read(upfd)
    assert not (upfd / "touched").exists()
