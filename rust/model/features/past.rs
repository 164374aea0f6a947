//! What a history knows of each node's account: its record, whose lead it follows, and how it
//! fared against these very rivals in the earlier cascades most like this one.

use super::{F, Rows, scaled, share};
use crate::history::{Lookup, Part};

/// An earlier cascade, seen through the accounts that it shares with this one.
#[derive(Clone, Copy, Default)]
struct Overlap {
    size: u32,
    accounts: u32,
    /// The rank and the delay of the earliest of them.
    rank: u32,
    delay: f32,
    /// Jaccard similarity; 0 if only one account is shared.
    likeness: f32,
}

/// An account's results over earlier cascades, each weighted by its likeness to this one.
#[derive(Clone, Copy, Default)]
struct Form {
    weight: f32,
    first: f32,
    started: f32,
    lag: f32,
    place: f32,
}

#[derive(Clone, Copy, Default)]
struct Account {
    joined: u32,
    started: u32,
    /// The starts that chance alone would give.
    expected: f32,
    unprompted: u32,
    early: f32,
    podium: f32,
    delay: f32,
    led: f32,
    leads: u32,
    follows: u32,
    /// Over all alike cascades, and over the most alike.
    forms: [Form; 2],
}

/// The power of the likeness that weighs each of `Account::forms`.
const SHARPNESS: [i32; 2] = [1, 6];

/// The earlier cascades that any of these accounts took part in.
struct Overlaps {
    /// For each cascade of the history, one more than its place in `found`; 0 if it is not there.
    places: Vec<u32>,
    found: Vec<Overlap>,
}

impl Overlaps {
    fn of(lookup: &Lookup, parts: &[Vec<&Part>]) -> Self {
        let (mut places, mut found) = (vec![0; lookup.capacity()], Vec::new());
        for part in parts.iter().flatten() {
            let place = &mut places[part.cascade as usize];
            if *place == 0 {
                let size = lookup.earlier(part.cascade).accounts;
                found.push(Overlap { size, accounts: 0, rank: part.rank, delay: part.delay, likeness: 0.0 });
                *place = found.len() as u32;
            }
            let overlap = &mut found[*place as usize - 1];
            if (part.rank, part.delay) < (overlap.rank, overlap.delay) {
                (overlap.rank, overlap.delay) = (part.rank, part.delay);
            }
            overlap.accounts += 1;
        }
        for overlap in found.iter_mut().filter(|overlap| overlap.accounts > 1) {
            overlap.likeness = overlap.accounts as f32 / (parts.len() as u32 + overlap.size - overlap.accounts) as f32;
        }
        Self { places, found }
    }
}

fn record(parts: &[&Part], overlaps: &Overlaps, likest: f32) -> Account {
    let mut account = Account { joined: parts.len() as u32, ..Account::default() };
    for part in parts {
        let overlap = overlaps.found[overlaps.places[part.cascade as usize] as usize - 1];
        let size = overlap.size as f32;
        account.started += u32::from(part.started);
        account.expected += 1.0 / size;
        account.unprompted += u32::from(part.unprompted);
        account.early += 1.0 - part.rank as f32 / size;
        account.podium += 1.0 / (1 + part.rank) as f32;
        account.delay += rough_log(part.delay);
        account.led += part.led as f32;
        if overlap.accounts > 1 {
            let lag = rough_log((part.delay - overlap.delay).max(0.0));
            for (form, power) in account.forms.iter_mut().zip(SHARPNESS) {
                let weight = (overlap.likeness / likest).powi(power);
                form.weight += weight;
                form.first += weight * f32::from(part.rank == overlap.rank);
                form.started += weight * f32::from(part.started);
                form.lag += weight * lag;
                form.place += weight / (1 + part.rank - overlap.rank) as f32;
            }
        }
    }
    account
}

/// About log2(1 + seconds) / 20, read off the float's own exponent; this runs for every earlier part.
fn rough_log(seconds: f32) -> f32 {
    ((1.0 + seconds).to_bits() as f32 / (1 << 23) as f32 - 127.0) / 20.0
}

pub fn describe(lookup: &Lookup, rows: &mut Rows) {
    let parts: Vec<Vec<_>> = lookup.accounts.iter().map(|&account| lookup.parts(account).collect()).collect();
    let known = parts.iter().filter(|parts| !parts.is_empty()).count();
    if known == 0 {
        return;
    }
    let overlaps = Overlaps::of(lookup, &parts);
    let likest = overlaps.found.iter().map(|overlap| overlap.likeness).fold(1e-6, f32::max);
    let totals = SHARPNESS.map(|power| {
        overlaps
            .found
            .iter()
            .filter(|o| o.accounts > 1)
            .map(|o| (o.likeness / likest).powi(power))
            .sum::<f32>()
            .max(1.0)
    });
    let mut accounts: Vec<_> = parts.iter().map(|parts| record(parts, &overlaps, likest)).collect();
    for (place, &account) in lookup.accounts.iter().enumerate().filter(|(place, _)| !parts[*place].is_empty()) {
        let mut last = None;
        lookup.contacts_among(account, &lookup.accounts, |leader, contact| {
            if contact.follows && last.replace(leader) != Some(leader) {
                accounts[leader].leads += 1;
                accounts[place].follows += 1;
            }
        });
    }

    let own = |owner: &Option<usize>| owner.map(|owner| accounts[owner]).filter(|account| account.joined > 0);
    for (node, owner) in lookup.owners.iter().enumerate() {
        rows[(node, F::KnownShare)] = share(known, parts.len());
        rows[(node, F::Related)] = scaled(overlaps.found.len() as f32) / 2.0;
        rows[(node, F::Likest)] = likest.sqrt();
        let Some(account) = own(owner) else { continue };
        let joined = account.joined as f32;
        rows[(node, F::Known)] = 1.0;
        rows[(node, F::Joined)] = scaled(joined);
        rows[(node, F::Started)] = scaled(account.started as f32) * 2.0;
        rows[(node, F::StartRate)] = account.started as f32 / (joined + 1.0);
        rows[(node, F::StartLift)] = ((account.started as f32 + 0.3) / (account.expected + 0.3)).ln() / 2.0;
        rows[(node, F::Unprompted)] = account.unprompted as f32 / joined;
        rows[(node, F::Earliness)] = account.early / joined;
        rows[(node, F::Podium)] = account.podium / joined;
        rows[(node, F::Delay)] = account.delay / joined;
        rows[(node, F::Led)] = scaled(account.led / joined);
        rows[(node, F::LeadsHere)] = scaled(account.leads as f32) * 2.0;
        rows[(node, F::LeadsShare)] = share(account.leads as usize, known).sqrt();
        rows[(node, F::FollowsHere)] = scaled(account.follows as f32) * 2.0;
        let columns = [
            [F::AlikeWeight, F::AlikeFirst, F::AlikeVotes, F::AlikeStarted, F::AlikeLag, F::AlikePlace],
            [F::LikestWeight, F::LikestFirst, F::LikestVotes, F::LikestStarted, F::LikestLag, F::LikestPlace],
        ];
        for ((form, total), columns) in
            account.forms.iter().zip(totals).zip(columns).filter(|((form, _), _)| form.weight > 0.0)
        {
            let values = [
                (form.weight / total).sqrt(),
                (form.first / form.weight).sqrt(),
                (form.first / total).sqrt(),
                (form.started / form.weight).sqrt(),
                form.lag / form.weight,
                form.place / form.weight,
            ];
            columns.into_iter().zip(values).for_each(|(column, value)| rows[(node, column)] = value);
        }
    }
    let mut rank = |feature: F, value: &dyn Fn(Account) -> f32| {
        let values =
            lookup.owners.iter().map(|owner| own(owner).map(value).filter(|&value| value > 0.0).unwrap_or(f32::NAN));
        rows.compare(values, Some(feature), None);
    };
    rank(F::StartedStanding, &|account| account.started as f32);
    rank(F::PodiumStanding, &|account| account.podium / (account.joined + 1) as f32);
    rank(F::LeadsStanding, &|account| account.leads as f32);
    rank(F::AlikeStanding, &|account| account.forms[0].first / (account.forms[0].weight + 0.5));
    rank(F::LikestStanding, &|account| account.forms[1].first);
    rank(F::LagStanding, &|account| (account.forms[0].weight + 0.5) / (account.forms[0].lag + 0.4));
}
