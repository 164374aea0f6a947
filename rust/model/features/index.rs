//! Numbers for the hashes of terms and phrases.
//!
//! Whether a term is new is a coin toss to the processor. A general hash map branches on it, and this one does not.

#[derive(Clone, Copy, Default)]
struct Slot {
    key: u64,
    /// From 1. An empty slot has 0.
    number: u32,
    /// The last text that carried it.
    text: u32,
}

#[derive(Default)]
pub struct Index {
    /// A power of two of them, of which at most half are taken.
    slots: Vec<Slot>,
    count: u32,
    /// Random, so that no text can be written to crowd one run of slots.
    multiplier: u64,
}

impl Index {
    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn clear(&mut self) {
        self.slots.clear();
        self.count = 0;
    }

    /// Makes room for `more` keys. `number` relies on it.
    pub fn reserve(&mut self, more: usize) {
        let needed = (2 * (self.count() + more) + 1).next_power_of_two();
        if needed <= self.slots.len() {
            return;
        }
        if self.count == 0 {
            self.multiplier = fastrand::u64(..) | 1;
            return self.slots.resize(needed, Slot::default());
        }
        let old = std::mem::replace(&mut self.slots, vec![Slot::default(); needed]);
        old.into_iter().filter(|slot| slot.number > 0).for_each(|slot| *self.slot(slot.key) = slot);
    }

    /// The slot that holds `key`, or the empty one where it belongs.
    #[inline(always)]
    fn slot(&mut self, key: u64) -> &mut Slot {
        let (last, mut place) = (self.slots.len() - 1, (key.wrapping_mul(self.multiplier) >> 32) as usize);
        while (self.slots[place & last].key ^ key).min(self.slots[place & last].number.into()) != 0 {
            place += 1;
        }
        &mut self.slots[place & last]
    }

    /// The number of `key`, and whether this is its first time in `text`, which is not 0.
    #[inline(always)]
    pub fn number(&mut self, key: u64, text: u32) -> (u32, bool) {
        let fresh = self.count + 1;
        let slot = self.slot(key);
        let (is_new, is_first) = (slot.number == 0, slot.text != text);
        let number = std::hint::select_unpredictable(is_new, fresh, slot.number);
        *slot = Slot { key, number, text };
        self.count += u32::from(is_new);
        (number, is_first)
    }
}
