//! Deadlines, error words and retries, for every gRPC client here.

use fleet_model::reads::ReadError;
use fleet_proto::text;
use std::time::{Duration, SystemTime};
use tonic::Status;

/// A gap this long between two ticks of the clock means that this process was asleep or stopped.
pub(crate) const NAP: Duration = Duration::from_secs(12);
/// How often the clock is looked at for that.
pub(crate) const PULSE: Duration = Duration::from_secs(1);

pub(crate) async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<tonic::Response<T>, Status>>,
) -> Result<T, Status> {
    let late = |_| Status::deadline_exceeded(format!("no answer within {} s", limit.as_secs()));
    Ok(tokio::time::timeout(limit, call)
        .await
        .map_err(late)??
        .into_inner())
}

/// A status in words for a person. Those of a broken pipe are not.
pub(crate) fn cause(status: &Status) -> String {
    match std::error::Error::source(status) {
        Some(_) => "the connection was lost".into(),
        None => text::brief(&text::line(status.message()), 300),
    }
}

pub(crate) fn read_error(status: Status) -> ReadError {
    edge_agent::reads::error_of(status.code(), cause(&status))
}

/// Waits of 0.5 s at first and about 8 s at last, with jitter so that hosts do not return in step.
pub(crate) fn backoff() -> impl Iterator<Item = Duration> + Send {
    use backon::BackoffBuilder;
    let builder = backon::ExponentialBuilder::new()
        .with_jitter()
        .without_max_times();
    builder
        .with_min_delay(Duration::from_millis(500))
        .with_max_delay(Duration::from_secs(5))
        .build()
}

/// Ends when this process finds that it has been asleep.
pub(crate) async fn woken() {
    loop {
        let before = SystemTime::now();
        tokio::time::sleep(PULSE).await;
        if before.elapsed().is_ok_and(|gap| gap >= NAP) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn backoff_starts_low_and_stays_bounded() {
        let waits: Vec<f32> = super::backoff()
            .take(200)
            .map(|wait| wait.as_secs_f32())
            .collect();
        assert!(
            waits[0] <= 1.0 && waits.iter().all(|wait| (0.5..=10.0).contains(wait)),
            "{waits:?}"
        );
        assert!(
            waits[100..].windows(2).any(|pair| pair[0] != pair[1]),
            "no jitter"
        );
    }
}
