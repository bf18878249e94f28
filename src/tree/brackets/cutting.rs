//! Finding where a tree begins in the middle of a file, so that its parts can be read apart.
//!
//! Count the open brackets from the start of some lines, which may lie inside a tree. The count is
//! at its lowest between trees, provided that the lines are longer than any one tree. A stray
//! closing bracket lowers it for good, so only the lines after the last new low are trusted.

use super::layout::end_of_score;

/// The offset in `lines` of a line that begins a tree, and is indented by at most `margin`.
pub fn tree_start(lines: &[u8], margin: usize) -> Option<usize> {
    let (mut depth, mut found, mut offset) = (0_usize, None, 0);
    for line in lines.split_inclusive(|&byte| byte == b'\n') {
        if depth == 0 && found.is_none() && may_begin_tree(line, margin) {
            found = Some(offset);
        }
        // Without a branch, since brackets come in no order that a processor could predict.
        let (mut signed, mut lowest) = (depth as isize, 0);
        for &byte in line {
            signed += isize::from(byte == b'(') - isize::from(byte == b')');
            lowest = lowest.min(signed);
        }
        if lowest < 0 {
            found = None;
        }
        (depth, offset) = ((signed - lowest) as usize, offset + line.len());
    }
    found
}

/// A tree may follow an SGML tag on its line. A score in brackets belongs to the tree before it.
fn may_begin_tree(line: &[u8], margin: usize) -> bool {
    let text = line.trim_ascii_start();
    line.len() - text.len() <= margin
        && match text.first() {
            Some(b'(') => end_of_score(&String::from_utf8_lossy(text), 0).is_none(),
            first => first == Some(&b'<') && text.contains(&b'('),
        }
}
