//! Large files that wait for their direct reads to begin. They begin largest first, as cached files
//! do: one that began late would be left to finish in lanes that are otherwise empty.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::engine::queue::{JobQueue, StartOrder, start_order};
use crate::engine::task::InputTask;
use crate::source::PathOpener;

/// Shared by the readers of one disk.
#[derive(Default)]
pub struct DeferredFiles(Mutex<BTreeMap<StartOrder, InputTask>>);

impl DeferredFiles {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<StartOrder, InputTask>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_empty(&self) -> bool {
        self.lock().is_empty()
    }

    pub fn add(&self, task: InputTask) {
        self.lock().insert(start_order(&task), task);
    }

    /// Passes the next file to the lanes with its first reads under way. False if there is none,
    /// or no room for it within `patience`.
    pub fn start_next(&self, queue: &JobQueue, patience: Duration) -> bool {
        let context = &queue.context;
        if self.is_empty() || context.is_stopped() {
            return false;
        }
        let Some(pool) = context.direct_pool() else { return false };
        let waiting = context.meter.readers_waiting.start();
        let Some(first) = pool.await_room(patience) else { return false };
        drop(waiting);
        let Some((_, mut task)) = self.lock().pop_first() else { return false };
        // Without a descriptor to spare, it is opened when a lane is free.
        if let Some(permit) = context.budget.descriptors.take(1) {
            let file = task.origin.open_file(&mut PathOpener::default());
            let access = context.access(task.cache);
            match file.and_then(|file| file.into_direct_source(access, pool, first)) {
                Ok(opened) => task.started = Some(Box::new((opened, permit))),
                Err(error) => {
                    context.send_results(&mut vec![task.pending.failed(error)]);
                    return true;
                }
            }
        }
        queue.push_large(vec![task]);
        true
    }
}
