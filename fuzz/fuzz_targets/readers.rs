//! Any bytes, as any kind of file and perhaps with a mapping before a zero byte, go all the way to answers, features, views and a history.
#![no_main]

use std::path::Path;

use rumortrace_claims as claims;
use rumortrace_core::view::{NAMES, View};
use rumortrace_formats::writing::{self, Format, posts::Posts};
use rumortrace_formats::{Options, Progress, Reader};
use rumortrace_model::batch::Batch;
use rumortrace_model::ranker;
use rumortrace_model::history::History;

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
    let mut options = Options::default();
    if let Some(end) = content.iter().position(|&byte| byte == 0).filter(|_| kind & 32 != 0) {
        let text = String::from_utf8_lossy(&content[..end]);
        let column = text.split_once('=').map(|(field, name)| (field.into(), name.into()));
        let given = Options::new(&text, &[]).or_else(|_| Options::new("", column.as_slice()));
        (options, content) = (given.unwrap_or_default(), &content[end + 1..]);
    }
    options.inspect = kind & 16 != 0;
    let mut reader = Reader::new(options);
    let path = Path::new(PATHS[usize::from(kind) % PATHS.len()]);
    reader.read_stream(path, content.len() as u64, &mut content, &Progress::default());
    let reading = reader.finish();
    reading.understood.formats_read(&|_| None);
    let cascades = reading.cascades;
    let view = View::named(NAMES[usize::from(kind) % NAMES.len()]).unwrap();
    for cascade in &cascades {
        ranker::recorded(cascade);
        let both = [view.apply(cascade, 0).into(), cascade.clone()];
        writing::write(&Posts::of(&both), Format::Json, &mut std::io::sink()).unwrap();
    }
    assert!(Batch::of(&cascades, 16).unwrap().features.iter().all(|value| value.is_finite()));
    if kind >= 192 {
        History::default().add(&cascades);
        claims::group(&cascades, &vec![String::new(); cascades.len()], 0.25);
    }
});
