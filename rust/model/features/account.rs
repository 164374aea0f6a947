//! The author of a node: what the account did in this cascade, and its profile.

use foldhash::{HashMap, HashMapExt};

use super::{F, Rows, scaled, scaled_whole, share};
use rumortrace_core::cascade::Node;
use rumortrace_core::graph::Csr;
use rumortrace_core::text::hash_chars;

/// For each node, the first node of its account. A post with no author stands alone.
pub struct Accounts(pub Vec<usize>);

impl Accounts {
    pub fn of(nodes: &[Node]) -> Self {
        let mut first = HashMap::with_capacity(nodes.len());
        let owner = |(index, node): (usize, &Node<'_>)| (index, node.user.is_empty());
        let owners = nodes
            .iter()
            .enumerate()
            .map(owner)
            .map(|(index, unknown)| if unknown { index } else { *first.entry(nodes[index].user).or_insert(index) });
        Self(owners.collect())
    }

    /// For each node, `value` folded over the nodes of its account.
    pub fn fold(&self, value: impl Fn(usize) -> usize, join: impl Fn(usize, usize) -> usize) -> Vec<usize> {
        let mut totals = vec![0; self.0.len()];
        self.0.iter().enumerate().for_each(|(node, &owner)| totals[owner] = join(totals[owner], value(node)));
        self.0.iter().map(|&owner| totals[owner]).collect()
    }
}

/// `mentions` are the hashes of the names that the cascade's texts mention.
pub fn describe(
    nodes: &[Node],
    accounts: &Accounts,
    graph: &Csr,
    mentions: impl Iterator<Item = u64>,
    rows: &mut Rows,
) {
    if nodes.iter().any(|node| !node.user.is_empty()) {
        activity(nodes, accounts, graph, rows);
        mentioned(nodes, mentions, rows);
    }
    if nodes.iter().any(|node| node.profile.is_known()) {
        profiles(nodes, rows);
    }
}

fn activity(nodes: &[Node], accounts: &Accounts, graph: &Csr, rows: &mut Rows) {
    let posts = accounts.fold(|_| 1, |a, b| a + b);
    let degree = accounts.fold(|node| graph.degree(node), |a, b| a + b);
    let top = accounts.fold(|node| graph.degree(node), usize::max);
    for node in (0..nodes.len()).filter(|&node| !nodes[node].user.is_empty()) {
        let own = graph.neighbours(node).filter(|&other| accounts.0[other] == accounts.0[node]).count();
        rows[(node, F::HasAccount)] = 1.0;
        rows[(node, F::AccountPosts)] = scaled_whole(posts[node] - 1) * 2.0;
        rows[(node, F::AccountShare)] = share(posts[node], nodes.len());
        rows[(node, F::AccountDegree)] = scaled_whole(degree[node]);
        rows[(node, F::TopOfAccount)] = share(graph.degree(node) + 1, top[node] + 1);
        rows[(node, F::OwnNeighbours)] = scaled_whole(own) * 2.0;
    }
    rows.compare(posts.iter().map(|&count| count as f32), Some(F::AccountStanding), None);
    rows.compare(degree.iter().map(|&count| count as f32), Some(F::AccountDegreeStanding), None);
}

fn mentioned(nodes: &[Node], mentions: impl Iterator<Item = u64>, rows: &mut Rows) {
    let mut counts: HashMap<u64, usize> = HashMap::new();
    mentions.for_each(|name| *counts.entry(name).or_default() += 1);
    if counts.is_empty() {
        return;
    }
    let name = |node: &Node| {
        hash_chars(if node.handle.is_empty() { node.user } else { node.handle }.trim_start_matches('@').chars())
    };
    let received: Vec<_> = nodes.iter().map(|node| counts.get(&name(node)).copied().unwrap_or(0)).collect();
    received
        .iter()
        .enumerate()
        .for_each(|(node, &count)| rows[(node, F::Mentioned)] = share(count, nodes.len() - 1).min(1.0));
    rows.compare(
        received.iter().map(|&count| if count == 0 { f32::NAN } else { count as f32 }),
        Some(F::MentionedStanding),
        None,
    );
}

fn profiles(nodes: &[Node], rows: &mut Rows) {
    let known = |value: f32| if value.is_nan() { 0.0 } else { value };
    let top = scaled(nodes.iter().map(|node| node.profile.followers).fold(0.0, f32::max));
    for (node, profile) in nodes.iter().map(|node| node.profile).enumerate().filter(|(_, profile)| profile.is_known()) {
        let (followers, following) = (scaled(profile.followers), scaled(profile.following));
        rows[(node, F::HasProfile)] = 1.0;
        rows[(node, F::Followers)] = known(followers) / 2.0;
        rows[(node, F::Following)] = known(following) / 2.0;
        rows[(node, F::Posts)] = known(scaled(profile.posts)) / 2.0;
        rows[(node, F::Verified)] = known(profile.verified);
        rows[(node, F::FollowRatio)] = known(followers - following);
        rows[(node, F::FollowersOfTop)] = known(followers - top);
    }
    rows.compare(nodes.iter().map(|node| node.profile.followers), Some(F::FollowersStanding), Some(F::FollowersOrder));
    rows.compare(nodes.iter().map(|node| node.profile.posts), None, Some(F::PostsOrder));
    rows.compare(nodes.iter().map(|node| node.profile.joined), None, Some(F::JoinedOrder));
    rows.compare(nodes.iter().map(|node| node.profile.following), None, Some(F::FollowingOrder));
    rows.compare(
        nodes.iter().map(|node| node.profile.followers / (node.profile.following + 1.0)),
        None,
        Some(F::RatioOrder),
    );
}
