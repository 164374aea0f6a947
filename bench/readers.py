"""Each table and platform reader on made-up exports, from one cascade to many millions of posts.

python bench/readers.py [MILLIONS] [FORMAT…]    23 million by default, which takes 10 GB of scratch space at a time.

Each side is a fresh process, start-up included. The peer is the obvious Python: it loads the posts, and groups
them under their roots. We also read the times and profiles, and name each source.
"""

import csv
import gzip
import io
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import orjson

BLOCK = 2000
#: Stands in every id of a block for the block's number.
MARK = "77777777"


def x_v1(id_: str, parent: str | None, root: str, row: dict) -> dict:
    user = {"id_str": row["user"], "screen_name": row["user"], "followers_count": row["followers"], "verified": False}
    post = {"created_at": "Tue Nov 14 22:15:15 +0000 2023", "id_str": id_, "text": row.get("text", ""), "lang": "en"}
    return post | {"in_reply_to_status_id_str": parent, "user": user, "entities": {"urls": [], "hashtags": []}}


def x_v2(id_: str, parent: str | None, root: str, row: dict) -> dict:
    post = {"id": id_, "edit_history_tweet_ids": [id_], "text": row.get("text", ""), "author_id": row["user"]}
    post |= {"created_at": row["time"], "conversation_id": root, "public_metrics": {"like_count": 1, "reply_count": 0}}
    return post | {"referenced_tweets": [{"type": "replied_to", "id": parent}] if parent else []}


def jetstream(id_: str, parent: str | None, root: str, row: dict) -> dict:
    record = {"$type": "app.bsky.feed.post", "createdAt": row["time"], "text": row.get("text", ""), "langs": ["en"]}
    if parent:
        ends = {"parent": parent, "root": root}
        record["reply"] = {end: {"uri": f"at://did:plc:a/app.bsky.feed.post/{own}"} for end, own in ends.items()}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": id_, "record": record}
    return {"did": "did:plc:a", "time_us": 1_700_000_000_000_000, "kind": "commit", "commit": commit}


def mastodon(id_: str, parent: str | None, root: str, row: dict) -> dict:
    account = {"id": row["user"], "acct": row["user"], "username": row["user"], "followers_count": row["followers"]}
    post = {"id": id_, "created_at": row["time"], "in_reply_to_id": parent, "visibility": "public", "reblog": None}
    return post | {"content": f"<p>{row.get('text', '')}</p>", "account": account, "media_attachments": []}


def reddit(id_: str, parent: str | None, root: str, row: dict) -> dict:
    post = {"author": row["user"], "created_utc": 1_700_000_000, "id": id_, "score": 1, "subreddit": "news"}
    if parent is None:
        return post | {"title": row["text"]}
    kind = "t3" if parent == root else "t1"
    return post | {"body": row.get("text", ""), "link_id": f"t3_{root}", "parent_id": f"{kind}_{parent}"}


def table(id_: str, parent: str | None, root: str, row: dict) -> dict:
    return {"cascade": root, "id": id_, "parent": parent} | {
        n: row.get(n) for n in ("time", "user", "text", "followers")
    }


def jetstream_link(event: dict) -> tuple:
    parent = event["commit"]["record"].get("reply", {}).get("parent", {}).get("uri")
    return f"at://{event['did']}/app.bsky.feed.post/{event['commit']['rkey']}", parent


#: A format's record, and how the peer finds a record's id and its parent's.
FORMATS: dict[str, tuple[Callable[..., dict], Callable[[dict], tuple] | None]] = {
    "table.jsonl": (table, lambda post: (post["id"], post["parent"])),
    "table.jsonl.gz": (table, lambda post: (post["id"], post["parent"])),
    "table.csv": (table, None),
    "table.parquet": (table, None),
    "x-v1.jsonl": (x_v1, lambda post: (post["id_str"], post["in_reply_to_status_id_str"])),
    "x-v2.jsonl": (x_v2, lambda post: (post["id"], next((other["id"] for other in post["referenced_tweets"]), None))),
    "jetstream.jsonl": (jetstream, jetstream_link),
    "mastodon.jsonl": (mastodon, lambda post: (post["id"], post["in_reply_to_id"])),
    "reddit.jsonl": (reddit, lambda post: (post["id"], post.get("parent_id", "")[3:] or None)),
}


def records(name: str, cascades: int) -> Iterator[dict]:
    import rumortrace as rt

    for number, cascade in enumerate(rt.simulate(cascades, 50, "si", seed=7)):
        rows = sorted(cascade.records(), key=lambda row: ("parent" in row, row["time"].rstrip("Z")))
        ids = {row["id"]: f"17{MARK}{number:05}{place:04}" for place, row in enumerate(rows, 1)}
        yield from (FORMATS[name][0](ids[r["id"]], ids.get(r.get("parent")), ids[rows[0]["id"]], r) for r in rows)


def write(path: Path, cascades: int) -> None:
    rows = list(records(path.name, min(cascades, BLOCK)))
    block = b"".join(orjson.dumps(row) + b"\n" for row in rows)
    if path.suffix == ".csv":
        csv.writer(text := io.StringIO()).writerows(row.values() for row in rows)
        block = text.getvalue().encode()
    blocks = (block.replace(MARK.encode(), b"%08d" % number) for number in range(-(-cascades // BLOCK)))
    if path.suffix == ".parquet":
        import pyarrow.json
        import pyarrow.parquet

        tables = [pyarrow.json.read_json(io.BytesIO(block)) for block in blocks]
        pyarrow.parquet.write_table(pyarrow.concat_tables(tables), path)
        return
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(f"{','.join(rows[0])}\n".encode() if path.suffix == ".csv" else b"")
        file.writelines(blocks)


def peer(path: Path) -> None:
    if (link := FORMATS[path.name][1]) is None:
        import pandas as pd

        frame = pd.read_csv(path, dtype=str) if path.suffix == ".csv" else pd.read_parquet(path)
        frame[frame.parent.isna()].drop_duplicates("cascade").to_json(sys.stdout, orient="records", lines=True)
        return
    roots, cascades = {}, defaultdict(list)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        for line in lines:
            id_, parent = link(orjson.loads(line))
            roots[id_] = root = roots.get(parent, parent or id_)
            cascades[root].append(id_)
    sys.stdout.buffer.writelines(orjson.dumps([root, len(posts)]) + b"\n" for root, posts in cascades.items())


def main() -> None:
    from scale import measure

    from rumortrace.cli.console import Console

    millions, names = int(sys.argv[1]) if sys.argv[1:] else 23, sys.argv[2:] or FORMATS
    commands = {
        "": f"{Path(sys.executable).with_name('rumortrace')} locate --json",
        "peer's ": f"{sys.executable} {Path(__file__).resolve()} --peer",
    }
    rows = []
    for name in names:
        for cascades in (1, millions * 20_000):
            with tempfile.TemporaryDirectory() as folder:
                measure(f"exec {sys.executable} {Path(__file__).resolve()} --write {name} {cascades}", folder)
                rows.append({"format": name, "posts": cascades * 50, "MB": Path(folder, name).stat().st_size // 10**6})
                for side, command in commands.items():
                    runs = (measure(f"exec {command} {name}", folder) for _ in range(5 if cascades == 1 else 1))
                    rows[-1] |= dict(zip((f"{side}seconds", f"{side}peak MB"), min(runs), strict=True))
                print(rows[-1], file=sys.stderr)
    Console().table(rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        peer(Path(sys.argv[2]))
    elif sys.argv[1:2] == ["--write"]:
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
