//! Tells a file's format from its path.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::containers;
use crate::corpora::{fakenewsnet, pheme, twitter15, weibo};
use crate::sink::Sink;
use rumortrace_core::error::Flaw;

pub type Parser = fn(&Path, &[u8], &mut Sink) -> Result<(), Flaw>;

#[derive(Clone, Copy)]
pub enum Layout {
    /// One file of a research corpus, and that corpus's name.
    Corpus(&'static str, Parser),
    /// JSON or JSON Lines, whose records tell their own kind.
    Json,
    /// CSV or TSV.
    Delimited,
    /// Pairs of ids, which need no header.
    Edges,
    /// Parquet or Arrow.
    Columnar,
    /// Excel's .xlsx.
    Workbook,
    /// UPFD's arrays and pickles, which Python's libraries read.
    Foreign,
    /// A known part of a corpus that holds no posts.
    Companion,
    Unknown,
}

/// The last part of a path. Cheaper than `Path::file_name`, which counts over many small files.
pub fn name(path: &Path) -> &str {
    split(path).1
}

/// A path's folder and its last part.
pub fn split(path: &Path) -> (&Path, &str) {
    let (folder, last) = cut(path);
    (folder, std::str::from_utf8(last).unwrap_or("unnamed"))
}

fn cut(path: &Path) -> (&Path, &[u8]) {
    let bytes = path.as_os_str().as_encoded_bytes();
    match memchr::memrchr2(b'/', std::path::MAIN_SEPARATOR as u8, bytes) {
        // SAFETY: an `OsStr` may be split just before an ASCII character.
        Some(slash) => {
            (Path::new(unsafe { OsStr::from_encoded_bytes_unchecked(&bytes[..slash]) }), &bytes[slash + 1..])
        }
        None => (Path::new(""), bytes),
    }
}

/// The folder that holds `path`.
pub fn folder(path: &Path) -> &Path {
    cut(path).0
}

/// A folder as the scope of the cascades in it.
pub fn scope(folder: &Path) -> Cow<'_, str> {
    folder.to_str().map_or_else(|| folder.to_string_lossy(), Cow::from)
}

pub fn stem(path: &Path) -> &str {
    let name = name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The number that names a file, also in a copy such as `123 2.json`.
pub fn number(path: &Path) -> Option<&str> {
    stem(path).split(' ').next().filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit()))
}

pub fn of(path: &Path) -> Layout {
    let (parent, file) = split(path);
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is = |wanted: &str| extension.eq_ignore_ascii_case(wanted);
    let (json, numbered) = (is("json"), number(path).is_some());
    let (corpus, parse): (_, Parser) = match (name(parent), file) {
        ("source-tweets" | "source-tweet" | "reactions", _) if json => ("PHEME", pheme::post),
        ("replies", _) if json && numbered && fakenewsnet::is_story(folder(parent)) => {
            ("FakeNewsNet", fakenewsnet::replies)
        }
        ("replies", _) if json && numbered && number(folder(parent)).is_some() => ("PHEME", pheme::post),
        ("tweets", _) if json && numbered && fakenewsnet::is_story(folder(parent)) => {
            ("FakeNewsNet", fakenewsnet::tweet)
        }
        ("retweets", _) if json && numbered && fakenewsnet::is_story(folder(parent)) => {
            ("FakeNewsNet", fakenewsnet::retweets)
        }
        ("original-microblog", _) if json => ("Weibo", weibo::original),
        (reposts, _) if json && reposts.ends_with("-repost") => ("Weibo", weibo::reposts),
        ("tree", _) if is("txt") => ("Twitter15 or Twitter16", twitter15::tree),
        (_, "structure.json") => ("PHEME", pheme::structure),
        (_, "annotation.json") => ("PHEME", pheme::annotation),
        (thread, "retweets.json") if thread.bytes().all(|byte| byte.is_ascii_digit()) => ("PHEME", pheme::retweets),
        (_, "source_tweets.txt") => ("Twitter15 or Twitter16", twitter15::source_texts),
        (_, "label.txt") => ("Twitter15 or Twitter16", twitter15::labels),
        (_, "Weibo.txt") => ("Weibo", weibo::labels),
        (_, "A.txt") => return Layout::Foreign,
        _ if ["parquet", "pq", "arrow", "feather", "ipc"].into_iter().any(is) => return Layout::Columnar,
        _ if is("xlsx") || is("xlsm") => {
            return if file.starts_with("~$") { Layout::Companion } else { Layout::Workbook };
        }
        _ if is("npy") || is("npz") => return Layout::Foreign,
        _ if file.ends_with("_mapping.pkl") || file.ends_with("_news_list.txt") => return Layout::Foreign,
        ("user_profiles" | "user_following" | "user_followers" | "user_timeline_tweets" | "likes", _) if numbered => {
            return Layout::Companion;
        }
        (_, "news content.json" | "images.dat" | "urls.dat" | "who-follows-whom.dat") => {
            return Layout::Companion;
        }
        _ if file.starts_with("README") || file.ends_with("LICENSE") => return Layout::Companion,
        _ if json || is("jsonl") || is("ndjson") => return Layout::Json,
        // Of the scripts in X's personal archive, only these hold tweets.
        _ if is("js") && (file == "tweet.js" || file.starts_with("tweets") || file.starts_with("tweet-part")) => {
            return Layout::Json;
        }
        (_, "cascades.txt" | "dataset.txt") => return Layout::Delimited,
        _ if is("csv") || is("tsv") => return Layout::Delimited,
        _ if is("edges") || is("edgelist") => return Layout::Edges,
        _ if is("txt") && numbered => ("Twitter15 or Twitter16", twitter15::tree),
        _ => return Layout::Unknown,
    };
    Layout::Corpus(corpus, parse)
}

/// Whether a file that is met inside a folder is left unread, because its name shows no known kind.
pub fn is_passed_over(path: &Path) -> bool {
    matches!(of(path), Layout::Unknown) && containers::unpacked(path).is_none() && containers::archive(path).is_none()
}

/// What else must be read with `path`, when it is only a part of its cascades.
pub fn companions(path: &Path, is_folder: bool) -> Vec<PathBuf> {
    let holder = if is_folder { path } else { folder(path) };
    let beside = |other: &str| folder(holder).join(other);
    let twin = |other: &str| if is_folder { beside(other) } else { beside(other).join(name(path)) };
    match name(holder) {
        "tree" => vec![beside("source_tweets.txt"), beside("label.txt")],
        "Weibo" => vec![beside("Weibo.txt")],
        "raw" if !is_folder && name(path) == "A.txt" => vec![holder.into()],
        "original-microblog" => vec![twin("rumor-repost"), twin("non-rumor-repost")],
        reposts if reposts.ends_with("-repost") => vec![twin("original-microblog")],
        _ if name(path) == "structure.json" => vec![holder.into()],
        _ => Vec::new(),
    }
}
