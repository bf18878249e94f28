//! The container of every saved `.pcfgrs` file, and of pickles.
//!
//! The bytes are [`MAGIC`], then in postcard's encoding the kind, the format version of that kind
//! and the content, then a CRC-32 of all that. Loading never runs code. A checksum does not vouch
//! for the writer, so each kind still validates what it decodes.
//!
//! Each layout is frozen in structs of its own (`GrammarV1`), made of numbers, strings and other
//! frozen structs, so that no change to a live type can change a file. A list of names is a
//! [`Vocabulary`](crate::names::Vocabulary), which is always saved as its strings.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, memory};

/// The first bytes of a saved file. They are not valid UTF-8, so no text file starts with them.
pub const MAGIC: &[u8] = b"\x89PCFGRS\n";

/// Loading takes up to this many times a file's size, since small numbers are saved in one byte.
const GROWTH: usize = 8;

/// What a file holds, and in which layout.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Format<'a> {
    /// A noun for messages, such as `grammar` or `tagger`.
    pub kind: &'a str,
    /// The newest layout of this kind, which is the one written. All from 1 on are read.
    pub version: u32,
}

impl Format<'_> {
    /// The bytes of a file of this format.
    pub fn encode(self, content: &impl Serialize) -> Vec<u8> {
        let mut bytes = postcard::to_extend(&(self, content), MAGIC.to_vec())
            .expect("saved structures have known lengths");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The content of a file of a kind that has only ever had one layout.
    pub fn decode<'a, T: Deserialize<'a>>(self, bytes: &'a [u8]) -> Result<T> {
        assert_eq!(self.version, 1, "a kind with several layouts is read with `open`");
        self.open(bytes)?.decode()
    }

    /// A file of this kind, in this version or an older one.
    pub fn open(self, bytes: &[u8]) -> Result<Content<'_>> {
        let (found, content) = open(bytes)?;
        if found.kind != self.kind {
            return Err(Error::Input(format!(
                "this is a saved {}, not a saved {}",
                found.kind, self.kind
            )));
        }
        if found.version == 0 {
            return Err(damaged("it has no format version"));
        }
        if found.version > self.version {
            return Err(Error::Input(format!(
                "this {} has format version {} and this release reads up to version {}; upgrade pcfgrs",
                found.kind, found.version, self.version
            )));
        }
        memory::require(bytes.len().saturating_mul(GROWTH), &format!("the saved {}", self.kind))?;
        Ok(Content { version: found.version, bytes: content })
    }
}

/// What a file holds, not yet decoded.
pub struct Content<'a> {
    /// The version of the layout, which tells the type to decode.
    pub version: u32,
    bytes: &'a [u8],
}

impl<'a> Content<'a> {
    /// The content as `T`, the struct that froze this version's layout.
    pub fn decode<T: Deserialize<'a>>(&self) -> Result<T> {
        postcard::from_bytes(self.bytes).map_err(|_| damaged("its content does not decode"))
    }
}

/// The kind of a saved file, such as `grammar`, read from its header alone. It is `None` for a file
/// that pcfgrs did not save.
pub fn kind(bytes: &[u8]) -> Option<&str> {
    Some(postcard::take_from_bytes::<Format>(bytes.strip_prefix(MAGIC)?).ok()?.0.kind)
}

/// The error for a saved file that fails a check.
pub fn damaged(reason: &str) -> Error {
    Error::Input(format!("the saved file is damaged: {reason}"))
}

fn open(bytes: &[u8]) -> Result<(Format<'_>, &[u8])> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::Input("this is not a file saved by pcfgrs".into()));
    }
    let checked = bytes
        .split_last_chunk()
        .filter(|(body, sum)| crc32fast::hash(body) == u32::from_le_bytes(**sum))
        .and_then(|(body, _)| body.strip_prefix(MAGIC))
        .ok_or_else(|| damaged("it is cut short or altered"))?;
    postcard::take_from_bytes(checked).map_err(|_| damaged("its header does not decode"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: Format = Format { kind: "list", version: 1 };

    #[test]
    fn content_comes_back() {
        let bytes = LIST.encode(&vec![1.5, 2.5]);
        assert_eq!(LIST.decode::<Vec<f64>>(&bytes).unwrap(), [1.5, 2.5]);
        assert_eq!(kind(&bytes), Some("list"));
    }

    #[test]
    fn any_cut_or_flipped_byte_is_noticed() {
        let bytes = LIST.encode(&vec![1.5, 2.5]);
        for at in 0..bytes.len() {
            assert!(LIST.decode::<Vec<f64>>(&bytes[..at]).is_err());
            let mut altered = bytes.clone();
            altered[at] ^= 1;
            assert!(LIST.decode::<Vec<f64>>(&altered).is_err());
        }
    }

    #[test]
    fn an_older_version_opens() {
        let bytes = LIST.encode(&7u8);
        let content = Format { version: 2, ..LIST }.open(&bytes).unwrap();
        assert_eq!((content.version, content.decode::<u8>().unwrap()), (1, 7));
    }

    #[test]
    fn another_kind_or_version_is_named() {
        let message = |format: Format| LIST.decode::<u8>(&format.encode(&0u8)).unwrap_err();
        assert!(message(Format { kind: "set", version: 1 }).to_string().contains("saved set"));
        assert!(message(Format { version: 2, ..LIST }).to_string().contains("upgrade"));
    }
}
