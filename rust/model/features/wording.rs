//! A post's style, and its length beside the others'.

use super::account::Accounts;
use super::texts::{BLANK, Texts};
use super::{F, Rows, share, style};

pub fn describe(texts: &Texts, text_of: &[u32], accounts: &Accounts, rows: &mut Rows) {
    let lengths: Vec<_> = text_of.iter().map(|&text| texts.get(text).style.length).collect();
    let written = share(text_of.iter().filter(|&&text| text != BLANK).count(), text_of.len());
    let longest = lengths.iter().max().copied().unwrap_or(0);
    let longest_own = accounts.fold(|node| lengths[node], usize::max);
    for (node, &text) in text_of.iter().enumerate() {
        rows.set(node, style::FIRST, &texts.get(text).style.features);
        rows[(node, F::Texts)] = written;
        rows[(node, F::LengthOfTop)] = share(lengths[node], longest);
        rows[(node, F::LongestOfAccount)] = share(lengths[node], longest_own[node]);
    }
    rows.compare(lengths.iter().map(|&length| length as f32), Some(F::LengthStanding), Some(F::LengthOrder));
}
