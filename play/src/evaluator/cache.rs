//! Remembers the latest evaluations.

use std::collections::HashMap;
use std::sync::Arc;

use chessmarro_network::Evaluation;

/// With some 35 logits, and its share of the table.
const ENTRY_BYTES: usize = 256;

/// When the young half is full, the old half is dropped: what was used since then has moved up.
pub(super) struct Cache {
    young: HashMap<u128, Arc<Evaluation>>,
    old: HashMap<u128, Arc<Evaluation>>,
    half: usize,
}

impl Cache {
    pub fn new(megabytes: usize) -> Self {
        Cache {
            young: HashMap::new(),
            old: HashMap::new(),
            half: (megabytes << 20) / ENTRY_BYTES / 2,
        }
    }

    pub fn get(&mut self, key: u128) -> Option<Arc<Evaluation>> {
        let young = self.young.get(&key).cloned();
        young.or_else(|| {
            self.old
                .remove(&key)
                .inspect(|found| self.put(key, found.clone()))
        })
    }

    pub fn put(&mut self, key: u128, evaluation: Arc<Evaluation>) {
        self.young.insert(key, evaluation);
        if self.young.len() > self.half {
            self.old = std::mem::take(&mut self.young);
        }
    }

    pub fn clear(&mut self) {
        self.young = HashMap::new();
        self.old = HashMap::new();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_within_its_size_and_keeps_what_is_used() {
        let mut cache = Cache::new(1);
        for key in 0..50_000 {
            cache.put(key, Arc::default());
            assert!(cache.get(0).is_some());
        }
        assert!(cache.young.len() + cache.old.len() <= (1 << 20) / ENTRY_BYTES + 1 && cache.get(1).is_none());
    }
}
