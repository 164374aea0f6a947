//! Any bytes, as any kind of file, go all the way to answers, features, views and a history.
#![no_main]

use std::path::Path;

use rumortrace::batch::Batch;
use rumortrace::history::History;
use rumortrace::readers::{Progress, Reader};
use rumortrace::view::{NAMES, View};
use rumortrace::{answer, claims, export};

const PATHS: [&str; 12] = [
    "/t.jsonl",
    "/t.csv",
    "/t.edges",
    "/t",
    "/e/1/reactions/2.json",
    "/e/1/structure.json",
    "/fake/s/retweets/1.json",
    "/fake/s/replies/1.json",
    "/tree/1.txt",
    "/original-microblog/1_a_2.json",
    "/rumor-repost/1_a_2.json",
    "/Weibo.txt",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, mut content)) = data.split_first() else { return };
    let mut reader = Reader::default();
    let path = Path::new(PATHS[usize::from(kind) % PATHS.len()]);
    reader.read_stream(path, content.len() as u64, true, &mut content, &Progress::default());
    let cascades = reader.finish().cascades;
    let view = View::named(NAMES[usize::from(kind) % NAMES.len()]).unwrap();
    for cascade in &cascades {
        answer::settled(cascade);
        export::json_lines(&view.apply(cascade, 0));
        export::json_lines(cascade);
    }
    assert!(Batch::of(&cascades, 16).unwrap().features.iter().all(|value| value.is_finite()));
    if kind >= 192 {
        History::default().add(&cascades);
        claims::group(&cascades, &vec![String::new(); cascades.len()], 0.25);
    }
});
