//! Tweets of the X (Twitter) API v1.1, as PHEME and FakeNewsNet store them.

use std::borrow::Cow;

use serde::Deserialize;

use crate::post::{Post, Profile, Tie};
use crate::time::Time;
use crate::value::Value;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Tweet<'a> {
    id: Value<'a>,
    id_str: Value<'a>,
    created_at: Value<'a>,
    text: Value<'a>,
    full_text: Value<'a>,
    in_reply_to_status_id: Value<'a>,
    in_reply_to_status_id_str: Value<'a>,
    quoted_status_id_str: Value<'a>,
    user: Option<User<'a>>,
    entities: Option<Entities<'a>>,
    extended_tweet: Option<Box<Tweet<'a>>>,
    retweeted_status: Option<Box<Tweet<'a>>>,
    quoted_status: Option<Box<Tweet<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct User<'a> {
    id: Value<'a>,
    id_str: Value<'a>,
    screen_name: Value<'a>,
    followers_count: Value<'a>,
    friends_count: Value<'a>,
    statuses_count: Value<'a>,
    verified: Value<'a>,
    created_at: Value<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Entities<'a> {
    urls: Option<Vec<Url<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Url<'a> {
    expanded_url: Value<'a>,
}

impl<'a> Entities<'a> {
    pub fn add_to(self, post: &mut Post<'a>) -> Result<(), String> {
        for url in self.urls.unwrap_or_default() {
            post.tie(Tie::Url, url.expanded_url.text()?);
        }
        Ok(())
    }
}

/// Whole tweets that a tweet carries inside it.
pub struct Embedded<'a> {
    pub retweeted: Option<Box<Tweet<'a>>>,
    pub quoted: Option<Box<Tweet<'a>>>,
}

impl<'a> Tweet<'a> {
    /// The `_str` twin of an id is safe from tools that round numbers, so it comes first.
    fn id(&self) -> Result<Cow<'a, str>, String> {
        Some(self.id_str.clone().or(self.id.clone()).id()?)
            .filter(|id| !id.is_empty())
            .ok_or("expected a tweet, which has an id".into())
    }

    /// The tweet as a post, whose parent is the tweet that it retweets or replies to.
    pub fn split(self) -> Result<(Post<'a>, Embedded<'a>), String> {
        let id = self.id()?;
        let user = self.user.unwrap_or_default();
        let (text, entities) = match self.extended_tweet {
            Some(extended) => (extended.full_text, extended.entities),
            None => (self.full_text.or(self.text), self.entities),
        };
        let mut post = Post {
            time: self.created_at.time()?.or_else(|| Time::of_tweet(&id)),
            id,
            parent: match &self.retweeted_status {
                Some(original) => original.id()?,
                None => self.in_reply_to_status_id_str.or(self.in_reply_to_status_id).id()?,
            },
            user: user.id_str.or(user.id).id()?,
            handle: user.screen_name.text()?,
            text: text.text()?,
            profile: Profile {
                followers: user.followers_count.count()?,
                following: user.friends_count.count()?,
                posts: user.statuses_count.count()?,
                verified: Profile::flag(user.verified.flag()?),
                joined: Profile::day(user.created_at.time()?),
            },
            ..Post::default()
        };
        if self.retweeted_status.is_none() {
            post.tie(Tie::Quote, self.quoted_status_id_str.id()?);
            entities.unwrap_or_default().add_to(&mut post)?;
        }
        Ok((post, Embedded { retweeted: self.retweeted_status, quoted: self.quoted_status }))
    }
}
