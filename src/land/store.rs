//! Pieces of land that are made on demand, in parallel, and kept while frames use them.

use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

/// Calls after which an unused piece goes. A frame makes about one for each level of detail.
const PATIENCE: u64 = 64;

pub struct Store<K, V>(Mutex<(u64, HashMap<K, Used<V>>)>);

/// With when it was last used.
type Used<V> = (Arc<V>, u64);

impl<K, V> Default for Store<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Copy + Eq + Hash + Send + Sync, V: Send + Sync> Store<K, V> {
    pub fn all(&self, keys: &[K], make: impl Fn(K) -> V + Sync) -> Vec<Arc<V>> {
        let lock = || self.0.lock().expect("no holder panics");
        let known: Vec<_> = {
            let (_, kept) = &*lock();
            keys.iter().map(|key| kept.get(key).map(|(value, _)| value.clone())).collect()
        };
        let values: Vec<_> = match known.iter().all(Option::is_some) {
            true => known.into_iter().flatten().collect(),
            false => known
                .into_par_iter()
                .zip(keys)
                .map(|(known, key)| known.unwrap_or_else(|| Arc::new(make(*key))))
                .collect(),
        };
        let (calls, kept) = &mut *lock();
        *calls += 1;
        kept.extend(keys.iter().zip(&values).map(|(key, value)| (*key, (value.clone(), *calls))));
        if calls.is_multiple_of(PATIENCE / 8) {
            kept.retain(|_, (_, used)| *calls - *used < PATIENCE);
        }
        values
    }
}

/// The last few things of a kind, which may be new in every frame.
pub struct Recent<K, V>(Mutex<Vec<(K, Arc<V>)>>);

impl<K: PartialEq, V> Recent<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get<E>(&self, key: K, most: usize, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let lock = || self.0.lock().expect("no holder panics");
        let known = lock().extract_if(.., |(own, _)| *own == key).next();
        let value = known.map_or_else(|| make().map(Arc::new), |(_, value)| Ok(value))?;
        let mut kept = lock();
        kept.insert(0, (key, value.clone()));
        kept.truncate(most);
        Ok(value)
    }
}
