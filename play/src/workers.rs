//! Runs many games or searches at once. They wait for a shared network, so they need threads of their
//! own, outside rayon's pool.

use std::sync::mpsc;
use std::time::Duration;

use chessmarro_engine::Signals;
use parking_lot::Mutex;

use crate::error::Result;

const TICK: Duration = Duration::from_millis(100);
/// The most games or searches at once.
const MAX_WORKERS: usize = 1_024;

/// Each of `workers` threads runs `work`, which takes jobs as it needs them and sends messages. `receive`
/// gets those on this thread, and `None` when it has been quiet. After it fails, or `signals` are
/// stopped, no job is handed out and no message received.
pub(crate) fn run<Job, Message: Send>(
    jobs: impl Iterator<Item = Job> + Send,
    workers: usize,
    signals: &Signals,
    work: impl Fn(&mut dyn Iterator<Item = Job>, &dyn Fn(Message)) + Sync,
    mut receive: impl FnMut(Option<Message>) -> Result<()>,
) -> Result<()> {
    let workers = workers
        .min(jobs.size_hint().1.unwrap_or(MAX_WORKERS))
        .clamp(1, MAX_WORKERS);
    let jobs = Mutex::new(jobs);
    let (sender, messages) = mpsc::channel();
    std::thread::scope(|scope| {
        for sender in vec![sender; workers] {
            let mut taken = std::iter::from_fn(|| jobs.lock().next().filter(|_| !signals.is_stopped()));
            let work = &work;
            scope.spawn(move || work(&mut taken, &|message| drop(sender.send(message))));
        }
        while !signals.is_stopped() {
            match messages.recv_timeout(TICK) {
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
                message => receive(message.ok()).inspect_err(|_| signals.stop())?,
            }
        }
        Ok(())
    })
}
