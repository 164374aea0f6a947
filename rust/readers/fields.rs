//! The post table's fields, and how one row of named values becomes a post.

use std::borrow::Cow;

use super::Sink;
use crate::error::Flaw;
use crate::post::{Post, Profile, Tie};
use crate::value::Value;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// FakeNewsNet as the TSR-RSD paper sets it up: the article is the root and the source.
    pub article_as_root: bool,
}

macro_rules! fields {
    ($($field:ident $name:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($field),* }
        pub const NAMES: &[&str] = &[$($name),*];
        impl Field {
            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$field),)* _ => None }
            }
        }
    };
}

fields! {
    Id "id", Cascade "cascade", Parent "parent", Quotes "quotes", Links "links", Urls "urls", Time "time",
    User "user", Handle "handle", Text "text", Followers "followers", Following "following", Posts "posts",
    Verified "verified", Joined "joined", IsSource "is_source", Event "event", Rumor "rumor",
}

/// One row's values, by field.
#[derive(Default)]
pub struct Cells<'a>([Value<'a>; NAMES.len()]);

impl<'a> Cells<'a> {
    pub fn set(&mut self, field: Field, value: Value<'a>) {
        self.0[field as usize] = value;
    }

    fn read<T>(&mut self, field: Field, convert: impl FnOnce(Value<'a>) -> Result<T, String>) -> Result<T, String> {
        convert(std::mem::take(&mut self.0[field as usize]))
            .map_err(|message| format!("{}: {message}", NAMES[field as usize]))
    }

    /// The cascade's name and the post's place in it. Without these a row cannot be used.
    fn place(&mut self) -> Result<(Cow<'a, str>, Post<'a>), String> {
        let mut post = Post { id: self.read(Field::Id, Value::id)?, ..Post::default() };
        if post.id.is_empty() {
            return Err("this row has no id, the one field that a post needs".into());
        }
        for (field, kind) in [
            (Field::Parent, Tie::Parent),
            (Field::Links, Tie::Link),
            (Field::Quotes, Tie::Quote),
            (Field::Urls, Tie::Url),
        ] {
            if self.0[field as usize] != Value::Null {
                self.read(field, |value| value.ids().try_for_each(|id| id.map(|id| post.tie(kind, id))))?;
            }
        }
        Ok((self.read(Field::Cascade, Value::id)?, post))
    }

    /// Adds the row to `sink`. A value that cannot be read is reported, and the post kept without it.
    pub fn push(mut self, sink: &mut Sink, line: u64) {
        let (cascade, mut post) = match self.place() {
            Ok(placed) => placed,
            Err(message) => return sink.flaw(Flaw::at(line, message)),
        };
        macro_rules! read {
            ($field:ident, $convert:expr) => {
                match self.0[Field::$field as usize] {
                    Value::Null => None,
                    _ => self.read(Field::$field, $convert).map_err(|message| sink.flaw(Flaw::at(line, message))).ok(),
                }
            };
        }
        post.time = read!(Time, |value| value.time()).flatten();
        post.user = read!(User, Value::id).unwrap_or_default();
        post.handle = read!(Handle, Value::text).unwrap_or_default();
        post.text = read!(Text, Value::text).unwrap_or_default();
        post.is_source = read!(IsSource, |value| value.flag()).flatten().unwrap_or(false);
        post.profile = Profile {
            followers: read!(Followers, |value| value.count()).unwrap_or(f32::NAN),
            following: read!(Following, |value| value.count()).unwrap_or(f32::NAN),
            posts: read!(Posts, |value| value.count()).unwrap_or(f32::NAN),
            verified: Profile::flag(read!(Verified, |value| value.flag()).flatten()),
            joined: Profile::day(read!(Joined, |value| value.time()).flatten()),
        };
        let (event, rumor) =
            (read!(Event, Value::text).unwrap_or_default(), read!(Rumor, |value| value.flag()).flatten());
        let meta = &mut sink.table.enter("", &cascade).meta;
        meta.rumor = meta.rumor.max(rumor);
        if *event > *meta.event {
            meta.event = event.into();
        }
        sink.table.push(&post, line);
    }
}
