//! The core's values as bytes: a format version, a checksum, then its kind and the value in postcard's encoding.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::error::Error;

const MAGIC: &[u8; 10] = b"rumortrace";
const HEADER: usize = MAGIC.len() + 2 + 8;

/// A kind of stored value, and the format that this release writes it in.
/// Raise a format with any change to its types, and keep a way to read the older ones.
#[derive(Clone, Copy)]
pub struct Kind(&'static str, u16);

pub const HISTORY: Kind = Kind("history", 1);
pub const CHECKPOINT: Kind = Kind("checkpoint", 2);
/// Pickled cascades, which only pass between processes.
pub const CASCADES: Kind = Kind("list of cascades", 2);
/// Pickled results, likewise.
pub const RESULT: Kind = Kind("result", 1);

fn header(format: u16, checksum: u64) -> Vec<u8> {
    [&MAGIC[..], &format.to_le_bytes(), &checksum.to_le_bytes()].concat()
}

/// What `pack` gives, without holding it all in memory. The value is encoded twice, first for the checksum.
pub fn write<T: Serialize>(Kind(kind, format): Kind, value: &T, mut out: impl Write) -> io::Result<()> {
    fn encode(value: &impl Serialize, out: impl Write) -> io::Result<()> {
        postcard::to_io(value, BufWriter::with_capacity(1 << 20, out)).map_err(io::Error::other)?.flush()
    }
    let mut hasher = Xxh3::new();
    encode(&(kind, value), &mut hasher)?;
    out.write_all(&header(format, hasher.digest()))?;
    encode(&(kind, value), out)
}

pub fn pack<T: Serialize + ?Sized>(Kind(kind, format): Kind, value: &T) -> Vec<u8> {
    let mut packed = postcard::to_extend(&(kind, value), vec![0; HEADER]).expect("the core's types serialise");
    let checksum = xxh3_64(&packed[HEADER..]);
    packed[..HEADER].copy_from_slice(&header(format, checksum));
    packed
}

/// A checked value's format and bytes.
pub struct Packed<'a> {
    origin: &'a str,
    pub format: u16,
    value: &'a [u8],
}

impl<'a> Packed<'a> {
    pub fn open(origin: &'a str, Kind(kind, newest): Kind, packed: &'a [u8]) -> Result<Self, Error> {
        let refuse = |message: String| Error::Stored { path: origin.into(), message };
        let parts = packed.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk::<2>());
        let (format, rest) = parts.ok_or_else(|| refuse("not a file that rumortrace wrote".into()))?;
        let body =
            rest.split_first_chunk::<8>().filter(|(checksum, body)| u64::from_le_bytes(**checksum) == xxh3_64(body));
        match (body.and_then(|(_, body)| postcard::take_from_bytes::<&str>(body).ok()), u16::from_le_bytes(*format)) {
            (Some((found, _)), _) if found != kind => Err(refuse(format!("expected a {kind}, found a {found}"))),
            (_, format) if format > newest => Err(refuse(format!(
                "written in format {format}, and this release reads up to {newest}; upgrade rumortrace"
            ))),
            (Some((_, value)), format) => Ok(Self { origin, format, value }),
            (None, _) => Err(refuse("damaged or cut short".into())),
        }
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        postcard::from_bytes(self.value)
            .map_err(|error| Error::Stored { path: self.origin.into(), message: format!("damaged ({error})") })
    }
}

/// For a kind with no older format to read.
pub fn unpack<T: DeserializeOwned>(origin: &str, kind: Kind, packed: &[u8]) -> Result<T, Error> {
    match Packed::open(origin, kind, packed)? {
        packed if packed.format == kind.1 => packed.decode(),
        _ => Err(Error::Stored {
            path: origin.into(),
            message: format!("an earlier release made this {}; read the posts again", kind.0),
        }),
    }
}
