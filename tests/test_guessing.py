"""Tables that no mapping knows, the user's own columns and mappings, and what is said about a read."""

import json
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import LOCATOR, answers, by_id, tweet

import rumortrace as rt
from rumortrace.models.batch import Batch

#: Two threads, with the newest post first and a reply that is earlier than the second thread.
ROWS = [
    ("9100044", "9100033", "2026-03-14 09:10:00", "di", "so is mine"),
    ("9100033", "", "2026-03-14 09:00:00", "cy", "the water is brown"),
    ("9100022", "9100011", "2026-03-14 08:05:00", "bo", "who says so"),
    ("9100011", "", "2026-03-14 08:00:00", "ann", "the bridge is shut"),
]
RIGHT = [("9100011", "ann", "root", "2026-03-14T08:00:00Z"), ("9100033", "cy", "root", "2026-03-14T09:00:00Z")]


def sources(cascades):
    return sorted((r.source, r.user, r.basis, r.time) for r in LOCATOR.locate(cascades))


def table(header, rows=ROWS):
    return "\n".join(map(",".join, [header.split(","), *rows])) + "\n"


@pytest.mark.parametrize(
    "header",
    [
        "tweetId,inReplyToTweetId,createdAt,userName,fullText",
        "Post ID,Replied To,Posted At,Author Name,Message",
        "MESSAGE_ID,PARENTMESSAGEID,SENT,SENDER,BODY",
        "status-id,retweeted-id,publish-date,screen-name,caption",
        "Beitrags-ID,Antwort auf,Zeitpunkt,Benutzername,Inhalt",
        "id_mensaje,respuesta_a,fecha,usuario,texto",
        "微博id,转发id,发布时间,用户昵称,微博正文",
        "Идентификатор,Ответ на,Дата,Автор,Текст",
        "meta.id,meta.parent.id,meta.created,by.author,doc.text",
    ],
)
def test_names_in_any_style_or_language(write, header):
    rows = [dict(zip(header.split(","), row, strict=True)) for row in ROWS]
    assert sources(rt.read(write("t.csv", table(header)))) == RIGHT
    assert sources(rt.read(write("t.jsonl", rows))) == sources(rt.from_records(rows)) == RIGHT
    monitor = rt.Monitor(LOCATOR, on_error=pytest.fail)
    for row in rows[::-1]:
        monitor.add(row)
    assert sorted((r.source, r.user, r.basis, r.time) for r in monitor.flush()) == RIGHT


@given(st.permutations(ROWS), st.permutations(range(5)))
def test_values_alone_in_any_order(rows, order):
    names = ["tunniste", "vastaus", "aika", "kirjoittaja", "sisus"]
    cascades = rt.from_records([{names[column]: row[column] for column in order} for row in rows])
    assert sources(cascades) == [(source, None, basis, time) for source, _, basis, time in RIGHT]


def test_row_numbers_and_shared_addresses_are_no_ids_or_ties(write):
    rows = [(str(n), str(n + 1), *row, "https://news.example/a") for n, row in enumerate(ROWS)]
    cascades = rt.read(write("t.csv", table(",id,tweet_id,reply_to,time,user,text,links", rows)))
    assert sources(cascades) == RIGHT
    assert by_id(cascades[0])["9100033"]["urls"] == ["https://news.example/a"]


def test_the_id_is_the_unique_one_and_the_other_is_the_thread(write):
    text = "video_id,comment_id,author,likes\nvid-aaaaaaa,c1,ann,3\nvid-aaaaaaa,c2,bo,0\nvid-bbbbbbb,c3,cy,1\n"
    assert list(answers(write("t.csv", text)).values()) == [("vid-aaaaaaa", "root", 2), ("vid-bbbbbbb", "root", 1)]
    numbered = "id,post_id,parent_id,time\n1,2,,10\n2,2,1,11\n3,1,,12\n4,1,3,13\n"
    assert answers(write("t.csv", numbered)) == {"2": ("1", "root", 2), "1": ("3", "root", 2)}


def test_a_date_and_a_clock_in_two_columns(write):
    rows = [(id, parent, *time.split(), user, text) for id, parent, time, user, text in ROWS]
    assert sources(rt.read(write("t.csv", table("id,parent,Datum,Uhrzeit,user,text", rows)))) == RIGHT
    assert sources(rt.read(write("t.csv", table("id,parent,date,time,user,text", rows)))) == RIGHT


def test_a_reply_column_of_names_or_counts_is_no_link(write):
    text = "id,time,user,reply_to,retweets,replies\n1,100,ann,,2,1\n2,200,bo,ann,1,0\n3,300,cy,ann,0,0\n"
    (cascade,) = rt.read(write("t.csv", text))
    assert (cascade.name, by_id(cascade)["1"]["reposts"], "ann" in cascade.ids) == ("t", 2, False)


def test_one_column_for_retweets_replies_and_quotes(write):
    text = "id,referenced_tweet_id,referenced_tweet_type\na,,\nb,a,retweeted\nc,a,quoted\nd,c,replied_to\n"
    assert answers(write("t.csv", text)) == {"a": ("a", "root", 2), "c": ("c", "root", 2)}


def test_ids_that_are_local_to_a_chat(write):
    text = "chat,message_id,reply_to_msg_id,sender\nx,1,,ann\nx,2,1,bo\ny,1,,cy\ny,2,1,di\n"
    assert [(r.cascade, r.source, r.user) for r in LOCATOR.locate(rt.read(write("t.csv", text)))] == [
        ("x/1", "1", "ann"),
        ("y/1", "1", "cy"),
    ]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("item_id,record_id,text\naa1,bb1,x\naa2,bb2,y\n", "--column id=item_id or --column id=record_id"),
        (
            "id,Sent On,Published On\na,2026-01-01,2026-01-04\nb,2026-01-02,2026-01-03\n",
            "--column time='Sent On' or --column time='Published On'",
        ),
        ("id,eka,toka\naa1,,\naa2,aa1,\naa3,aa2,aa4\naa4,aa1,aa2\n", "--column parent=eka or --column parent=toka"),
        ("id,luku\n1,0\n2,1\n3,1\n4,2\n", "--column parent=luku or --column parent="),
    ],
)
def test_two_readings_stop_the_read(write, cli, text, flags):
    status, results, err = cli("locate", write("t.csv", text), "--json")
    assert (status, results, flags in err) == (1, [], True), err
    flag = flags.split(" or ")[0].removeprefix("--column ").replace("'", "")
    assert cli("locate", write("t.csv", text), "--column", flag)[0] == 0


@pytest.mark.parametrize("other", ["1,10,another text", "1,99,the first"])
def test_rows_that_share_an_id_but_differ(write, other):
    with pytest.raises(rt.ReadError, match=r't.csv:3: post "1" .*ids must be unique'):
        rt.read(write("t.csv", f"id,time,text\n1,10,the first\n{other}\n"))


def test_totals_and_accounts_are_not_posts(write):
    posts = write("in/posts.csv", "post_id,user_id,likes\np1,u1,3\np2,u1,4\nTotal,,7\n")
    accounts = write("in/users.csv", "id,username,name,followers_count\nu1,ann,Ann A,50\n")
    (cascade,) = cascades = rt.read(posts.parent)
    assert (sorted(cascade.ids), by_id(cascade)["p1"]["handle"], cascades.summary.passed_over) == (
        ["p1", "p2"],
        "ann",
        1,
    )
    with pytest.raises(rt.ReadError, match="holds accounts"):
        rt.read(accounts)


def test_stray_keys_lose_nothing(write):
    rows = [
        {"id": "a", "user": {"id": "u0"}, "data": [{"x": 1}]},
        {"id": "b", "parent": "a", "thread": {"title": "x"}, "user": "u1"},
        {"id": "c", "parent": "b", "feed": ["home"], "user": {"id": "u2"}, "post": {"x": 1}},
    ]
    (cascade,) = rt.read(write("t.jsonl", rows))
    assert {id: (row.get("parent"), row["user"]) for id, row in by_id(cascade).items()} == {
        "a": (None, "u0"),
        "b": ("a", "u1"),
        "c": ("b", "u2"),
    }


@pytest.mark.parametrize("wrap", [lambda r: {"data": r}, lambda r: {"ok": True, "result": {"items": r}}, lambda r: r])
def test_wrappers_and_nested_replies(write, wrap):
    thread = [{"id": "a", "body": "x", "replies": [{"id": "b", "body": "y", "replies": [{"id": "c", "by": "cy"}]}]}]
    assert answers(write("t.json", wrap(thread))) == {"a": ("a", "root", 3)}
    assert answers(write("t.json", wrap([tweet(1, 0), tweet(2, 1, 1)]))) == {"1": ("1", "root", 2)}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_link_column_that_is_empty_for_a_long_time(tmp_path, suffix):
    frame = pd.DataFrame({"postId": [f"p{n}" for n in range(60_000)], "words": "x" * 90, "replyToId": None})
    frame.loc[59_999, "replyToId"] = "p7"
    path = tmp_path / f"t.{suffix}"
    writers = {"csv": frame.to_csv, "parquet": frame.to_parquet}
    writers.get(suffix, lambda path: frame.to_json(path, orient="records", lines=True))(path)
    assert [sorted(cascade.ids) for cascade in rt.read(path) if len(cascade) > 1] == [["p59999", "p7"]]


def test_columns_are_the_short_form_of_a_mapping(write, cli):
    rows = [{"k": {"n": "a"}, "who": "ann"}, {"k": {"n": "b"}, "x": "a", "who": "bo"}, {"k": {"n": "c"}, "y": "b"}]
    path, flags = write("t.jsonl", rows), ["id=k.n", "parent=x", "parent=y", "user=who", "handle=who"]
    _, (result,), _ = cli("locate", path, "--json", *(f"--column={flag}" for flag in flags))
    assert (result["source"], result["posts"], result["user"], result["handle"]) == ("a", 3, "ann", "ann")
    assert answers(path, columns={"id": "k.n", "parent": "x,y"}) == {"a": ("a", "root", 3)}
    with pytest.raises(rt.ReadError, match=r'no column "k\.m" to read user from'):
        rt.read(path, columns={"id": "k.n", "user": "k.m"})
    topics = write("x.jsonl", [tweet(1, 0, topic="dam"), tweet(2, 1, topic="dam")])
    assert answers(topics, columns={"cascade": "topic"}) == {"dam": ("1", "earliest", 2)}


def test_a_mapping_of_ones_own(write, cli):
    page = {"board": "b", "out": [{"n": 1, "at": 5}, {"n": 2, "refs": [{"k": "see", "n": 9}, {"k": "re", "n": 1}]}]}
    mapping = {
        "format": [
            {"name": "page", "has": "board", "inside": [{"at": "out", "as": "note", "give": {"cascade": "board"}}]},
            {"name": "note", "inner": True, "fields": {"id": "n{n}", "parent": "n{refs[k=re].n}", "time": "at"}},
        ]
    }
    assert answers(write("t.json", page), mapping=mapping) == {"b": ("n1", "root", 2)}
    assert rt.from_records([page], mapping=mapping).summary.formats == ["page", "note"]
    for text, cause in [("name = 1", "line 1"), ("\n[fields]\nparant = 'x'", "unknown field"), ("hass = 1", "hass")]:
        status, _, err = cli("locate", write("t.json", page), "--mapping", write("m.toml", text))
        assert (status, cause in err) == (2, True)


def test_a_read_says_what_it_understood(write, cli):
    path = write("t.csv", "id,reply_to,scraped_at,channel\na,,2026-01-01,x\nb,a,2026-01-01,x\n")
    summary = rt.read(path).summary
    assert (summary.posts, summary.links, summary.times) == (2, 1, 0)
    assert summary.unused == [("channel", "an author"), ("scraped_at", "a time")]
    assert cli("locate", path)[2] == f"rumortrace: {summary}\n"
    _, (shown,), _ = cli("inspect", path, "--json")
    assert shown["fields"] == [
        {"field": "id", "from": "id", "samples": ["a", "b"]},
        {"field": "parent", "from": "reply_to", "samples": ["a"]},
    ]


def test_what_an_analyst_needs_is_kept_and_hidden_from_models(write):
    rows = [tweet(1, 0, text="R&amp;D &gt; all", retweet_count=9, favorite_count=4), tweet(2, 1, 1, "no")]
    cascades = rt.from_records(rows)
    (result,) = LOCATOR.locate(cascades)
    assert (result.handle, result.url, result.text) == ("name1", "https://x.com/name1/status/1", "R&D > all")
    assert [by_id(cascades[0])["1"][name] for name in ("reposts", "likes")] == [9, 4]
    plain = rt.from_records([row | {"retweet_count": None, "favorite_count": None} for row in rows])
    assert np.array_equal(Batch(cascades).x, Batch(plain).x)
    assert not {"reposts", "url"} & set(by_id(cascades.view("blind")[0])["1"])


@pytest.mark.parametrize("width", [60, 80, 140])
def test_the_table_fits_the_terminal(write, cli, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    rows = [tweet(1, 0, text="a lone post " * 30), tweet(2, 1, text="the larger\nthread " * 9), tweet(3, 2, 2)]
    lines = cli("locate", write("t.jsonl", rows))[1].splitlines()
    assert (len(lines), max(map(len, lines))) == (3, width)
    assert "name2" in lines[1]
    assert "the larger" in lines[1]


def test_binary_and_rounded_ids_in_parquet(tmp_path):
    ids = [uuid.UUID(int=n << 100 | 255) for n in (1, 2)]
    for kind, first in ((pa.uuid(), str(ids[0])), (pa.binary(), str(ids[0]))):
        columns = {"id": [id.bytes for id in ids], "parent": [None, ids[0].bytes]}
        pq.write_table(
            pa.table({name: pa.array(values, kind) for name, values in columns.items()}), tmp_path / "t.parquet"
        )
        assert answers(tmp_path / "t.parquet") == {first: (first, "root", 2)}
    frame = pd.DataFrame({"id": [20_000_001, 20_000_003], "parent": np.array([np.nan, 20_000_001], "float32")})
    for rows in (frame, [{"id": np.float32(20_000_001)}]):
        with pytest.raises(rt.ReadError, match="rounded"):
            rt.from_records(rows)


def test_a_workbook_with_a_title_dates_and_a_second_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("Posts")
    for row in (["Posts about the bridge"], [], ["Post ID", "Reply to", "Date", "Author", "Text"]):
        sheet.append(row)
    for id, parent, time, user, text in ROWS:
        sheet.append([int(id), parent and int(parent), pd.Timestamp(time), user, text])
    book.save(tmp_path / "t.xlsx")
    assert sources(rt.read(tmp_path / "t.xlsx")) == RIGHT


def test_dotted_dates_follow_the_order_that_is_given(write):
    path = write("t.csv", "id,time\na,01.02.2026\nb,02.01.2026\n")
    assert (answers(path)["t"][0], answers(path, dates="month-first")["t"][0]) == ("b", "a")


def test_a_header_of_any_length(write):
    extra = [f"measure_{n}_{'x' * 40}" for n in range(1900)]
    rows = [(*["0.5"] * len(extra), *row) for row in ROWS]
    assert sources(rt.read(write("t.csv", table(",".join([*extra, "id,parent,time,user,text"]), rows)))) == RIGHT


@pytest.mark.parametrize("rows", [2, 9000])
@pytest.mark.parametrize("between", [",\n", "\n,", ",\n\n"])
def test_a_document_may_break_its_lines_anywhere(write, rows, between):
    items = between.join(f'{{"id": {n + 1}, "parent": {n or "null"}}}' for n in range(rows))
    for opening in ("", "\n"):
        (cascade,) = rt.read(write("p.json", f'{{"data": [{opening}{items}]}}'))
        assert len(cascade) == rows


@pytest.mark.parametrize("cut", ['{"id": 9, "links": [', '{"id":', '{"id": 9,', '{"text": "a'])
def test_json_lines_go_on_after_a_cut_first_line(write, cut):
    problems = []
    found = rt.read(write("p.jsonl", cut + '\n{"id": 1}\n{"id": 2, "parent": 1}\n'), on_error=problems.append)
    assert ([len(cascade) for cascade in found], len(problems)) == ([2], 1)


def test_a_cut_list_keeps_its_first_items(write):
    problems, text = [], json.dumps([{"id": "a"}, {"id": "b", "parent": "a"}, {"id": "c"}], indent=1)
    assert answers(write("t.json", text[:-9]), on_error=problems.append) == {"a": ("a", "root", 2)}
    assert [problem.line for problem in problems] == [10]
