//! Reading a long text on several threads.
//!
//! The text is cut into *shares* at points where trees seem to begin, and each share is read by a
//! reader of its own. Shares are accepted in order until one has a fault. The rest of the text is
//! left to the main reader, so trees, ids and messages are the same for any number of threads.

use super::{Gap, ReadOptions, Reader};
use crate::Result;
use crate::error::Location;
use crate::names::Id;
use crate::parallel::Job;
use crate::tree::Node;
use crate::tree::brackets::layout::continues;
use crate::tree::brackets::tokens::skip_spaces;

const SHARE_SIZE: usize = 1 << 19;

impl Reader {
    /// Reads as much of the start of `text` in parallel as it can, and returns how many bytes that
    /// was. `text` must consist of whole lines.
    pub(super) fn scan_shares(&mut self, text: &str, job: &Job) -> Result<usize> {
        let cuts = cuts(text);
        let flush_left = self.margin.map_or(text.starts_with('('), |margin| margin == 0);
        if job.threads() == 1 || cuts.len() < 3 || !flush_left || !self.begins_line {
            return Ok(0);
        }
        self.margin = Some(0);
        let options = ReadOptions { skip_bad: false, ..self.options };
        let read = |_: &mut (), share: usize| {
            let (start, end) = (cuts[share], cuts[share + 1]);
            let mut reader = Self { margin: Some(0), ..Self::sized(options, end - start) };
            reader.scanner.nodes.reserve((end - start) / 4);
            let last_tree = reader.scan(&text[start..end], true).ok();
            let ends_there = |at| !continues(text, skip_spaces(text.as_bytes(), start + at), end);
            let lines = memchr::memchr_iter(b'\n', &text.as_bytes()[start..end]).count();
            Ok(last_tree.is_some_and(ends_there).then_some((reader, lines)))
        };
        let (mut accepted, mut faultless) = (0, true);
        job.stream(
            cuts.len() - 1,
            2,
            || (),
            read,
            |share| {
                match share.filter(|_| faultless) {
                    Some((reader, lines)) => {
                        self.append(reader, lines);
                        accepted += 1;
                    }
                    None => faultless = false,
                }
                Ok(())
            },
        )?;
        Ok(cuts[accepted])
    }

    fn append(&mut self, share: Self, lines: usize) {
        let strings = &mut self.scanner.tokens.strings;
        let ids: Vec<_> =
            share.scanner.tokens.strings.iter().map(|(_, text)| strings.intern(text)).collect();
        let (nodes, trees) = (self.scanner.nodes.len(), self.origins.len());
        let renamed = |node: &Node| Node { name: ids[node.name.index()], ..*node };
        self.scanner.nodes.extend(share.scanner.nodes.iter().map(renamed));
        self.starts.extend(share.starts.iter().map(|start| nodes + start));
        self.gaps.extend(share.gaps.iter().map(|gap| Gap { index: trees + gap.index, ..*gap }));
        self.origins.extend(share.origins.iter().flatten().map(|at| {
            Some(Location::new(self.file.clone(), self.line.saturating_add(at.line - 1)))
        }));
        self.line = self.line.saturating_add(lines as u32);
    }
}

/// The offsets at which to cut the text: 0, and then opening brackets in column 0 at about equal
/// distances. The last is near the end of the text.
fn cuts(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let shares = bytes.len() / SHARE_SIZE;
    let before = |end: usize| {
        memchr::memmem::rfind(&bytes[end - SHARE_SIZE..end], b"\n(")
            .map(|at| end - SHARE_SIZE + at + 1)
    };
    std::iter::once(0)
        .chain((1..=shares).filter_map(|share| before(bytes.len() / shares * share)))
        .collect()
}
