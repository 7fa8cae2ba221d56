//! Times several values of one setting against each other, on a machine that may be noisy.

use std::time::Instant;

use crate::core::error::Result;

/// Fewer rounds than this prove nothing, so the default stays.
const FEWEST_ROUNDS: usize = 7;
const MOST_ROUNDS: usize = 15;
/// A chosen value's usual time is at most this part of the default's.
const CLEAR_GAIN: f64 = 0.96;
/// And a value that takes more than this part has lost.
const CLEAR_LOSS: f64 = 1.015;

/// The seconds that each value took in each round. The first value is the default.
pub struct Times(Vec<Vec<f64>>);

impl Times {
    /// Runs the values in turn, round after round, so that a disturbance falls on all alike.
    pub fn take<V>(
        values: &[V],
        deadline: Instant,
        mut run: impl FnMut(&V) -> Result<()>,
    ) -> Result<Self> {
        let mut times = vec![Vec::new(); values.len()];
        // Each round starts one value later, since a run can leave the caches warm for the next.
        let turns = (0..MOST_ROUNDS).flat_map(|round| round..round + values.len());
        for index in turns.map(|turn| turn % values.len()) {
            let started = Instant::now();
            if started >= deadline {
                break;
            }
            run(&values[index])?;
            times[index].push(started.elapsed().as_secs_f64());
        }
        Ok(Self(times))
    }

    /// The best value that beat the default clearly and in nearly every round, or else the default.
    pub fn fastest(&self) -> usize {
        let gain = |index| {
            let ratios = self.ratios(index)?;
            let lost = ratios.iter().filter(|&&ratio| ratio >= 1.0).count();
            let steady = lost <= ratios.len() / FEWEST_ROUNDS;
            median(ratios)
                .filter(|&ratio| steady && ratio <= CLEAR_GAIN)
                .map(|ratio| (index, ratio))
        };
        let best = (1..self.0.len()).filter_map(gain).min_by(|a, b| a.1.total_cmp(&b.1));
        best.map_or(0, |(index, _)| index)
    }

    /// Whether a value was shown to be no slower than the default.
    pub fn keeps_up(&self, index: usize) -> bool {
        self.ratios(index).and_then(median).is_some_and(|ratio| ratio <= CLEAR_LOSS)
    }

    /// A value's time over the default's, round by round, if there were enough rounds.
    fn ratios(&self, index: usize) -> Option<Vec<f64>> {
        let pairs = self.0[index].iter().zip(&self.0[0]);
        (pairs.len() >= FEWEST_ROUNDS).then(|| pairs.map(|(time, base)| time / base).collect())
    }

    /// Each value's median speed, given its name and the `bytes` that a run hashes.
    pub fn table(
        self,
        setting: &str,
        names: impl Iterator<Item = String>,
        bytes: u64,
        chosen: usize,
    ) -> String {
        let mut table = format!("{setting}\n");
        for (index, (name, times)) in names.zip(self.0).enumerate() {
            let speed = median(times).map_or("no time".into(), |time| rate(bytes as f64 / time));
            let remark = match (index == 0, index == chosen) {
                (true, true) => "  default, kept",
                (true, false) => "  default",
                (false, true) => "  chosen",
                (false, false) => "",
            };
            table += &format!("  {name:12}{speed:>12}{remark}\n");
        }
        table
    }
}

pub fn rate(bytes_a_second: f64) -> String {
    format!("{:.0} MB/s", bytes_a_second / 1e6)
}

fn median(mut figures: Vec<f64>) -> Option<f64> {
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn against_the_default(others: &[&[f64]]) -> Times {
        Times([&[1.0; 15][..]].iter().chain(others).map(|times| times.to_vec()).collect())
    }

    #[test]
    fn the_clearest_steady_gain_wins() {
        let disturbed_once = [0.8, 0.8, 1.5, 0.8, 0.8, 0.8, 0.8];
        assert_eq!(against_the_default(&[&[0.9; 7], &disturbed_once, &[1.2; 7]]).fastest(), 2);
    }

    #[test]
    fn noise_leaves_the_default() {
        let erratic = [0.5, 1.1, 0.5, 1.1, 0.5, 0.5, 0.5];
        for times in [&[0.98; 15][..], &erratic, &[0.5; 6], &[]] {
            assert_eq!(against_the_default(&[times]).fastest(), 0, "{times:?}");
        }
    }

    #[test]
    fn keeping_up_must_be_shown() {
        let times = against_the_default(&[&[1.01; 7], &[1.05; 7], &[0.5; 2]]);
        assert_eq!([1, 2, 3].map(|index| times.keeps_up(index)), [true, false, false]);
    }

    #[test]
    fn nothing_runs_after_the_deadline() {
        let times = Times::take(&[(), ()], Instant::now(), |()| unreachable!()).unwrap();
        assert!(times.table("", [String::new()].into_iter(), 1, 0).contains("no time"));
    }
}
