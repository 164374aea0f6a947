//! Posts, the cascades that they form, what the record settles, and views that hide evidence.

pub mod assemble;
pub mod cascade;
pub mod column;
pub mod dates;
pub mod error;
pub mod graph;
pub mod platform;
pub mod pool;
pub mod post;
pub mod record;
pub mod simulate;
pub mod stand_in;
pub mod stored;
pub mod table;
pub mod text;
pub mod time;
pub mod view;
