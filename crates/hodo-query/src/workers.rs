//! Runs jobs on several threads, or, without the `parallel` feature, on the calling one.

/// One thread reads the input and cannot feed more workers than this.
const MOST_THREADS: usize = 16;

pub(crate) struct Workers {
    threads: usize,
    /// Started on first use, as most inputs are too small to share. `None` if no thread could be started.
    #[cfg(feature = "parallel")]
    pool: std::cell::OnceCell<Option<rayon::ThreadPool>>,
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        Self {
            threads: threads.clamp(1, MOST_THREADS),
            #[cfg(feature = "parallel")]
            pool: std::cell::OnceCell::new(),
        }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// Maps `items` in order, while the calling thread runs `meanwhile`.
    pub(crate) fn map_while<T: Sync, U: Send, V>(
        &self,
        items: &[T],
        job: impl Fn(&T) -> U + Sync,
        meanwhile: impl FnOnce() -> V,
    ) -> (Vec<U>, V) {
        #[cfg(feature = "parallel")]
        if self.threads > 1
            && items.len() > 1
            && let Some(pool) =
                self.pool.get_or_init(|| rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().ok())
        {
            use rayon::prelude::*;
            let mut results = Vec::new();
            let other = pool.in_place_scope(|scope| {
                scope.spawn(|_| items.par_iter().with_max_len(1).map(&job).collect_into_vec(&mut results));
                meanwhile()
            });
            return (results, other);
        }
        (items.iter().map(job).collect(), meanwhile())
    }
}
