//! A sink gets the bytes that are hashed, and is finished only if its input is good.

use std::sync::Mutex;

use super::*;

/// What one sink was given, and the size that it was finished with.
type Received = Arc<Mutex<(Vec<u8>, Option<u64>)>>;

struct Recorder {
    received: Received,
    /// It fails at the byte after this many, or when finished with exactly this many.
    room: usize,
}

impl Sink for Recorder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let written = &mut self.received.lock().unwrap().0;
        assert!(written.len() <= self.room, "it was written to after its error");
        written.extend(bytes);
        if written.len() > self.room { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn finish(self: Box<Self>, hashed: &Hashed) -> io::Result<()> {
        if hashed.record.size == self.room as u64 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.received.lock().unwrap().1 = Some(hashed.record.size);
        Ok(())
    }
}

#[test]
fn every_route_feeds_a_sink() {
    for seed in 0..40 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (plan, settings) = (random_plan(rng, 3000), random_settings(rng));
        let folder = tempfile::tempdir().unwrap();
        let mut contents: Vec<_> = (0..8).map(|_| random_data(rng, 18)).collect();
        contents.push(random_data(rng, 22));
        if seed % 8 == 0 {
            contents.push([vec![0; 2 << 20], vec![1; 700_000]].concat().into());
        }
        for (index, data) in contents.iter().enumerate() {
            std::fs::write(folder.path().join(format!("{index:04}")), data).unwrap();
        }
        let (mut inputs, mut expected) = (Vec::new(), Vec::new());
        for (tag, (data, file)) in contents.iter().zip(files_in(folder.path())).enumerate() {
            let quirks = [Quirk::None, Quirk::Pipe, Quirk::UnderstatesSize, Quirk::FailsToFinish];
            let quirk = rng.choice(quirks).filter(|_| rng.bool());
            let origin = quirk.map_or(file, |quirk| Memory::origin(data, quirk));
            let rooms = [rng.usize(..=data.len()), data.len(), usize::MAX, usize::MAX, usize::MAX];
            let (received, room) = (Received::default(), rng.choice(rooms).unwrap());
            let is_good = room > data.len() && quirk != Some(Quirk::FailsToFinish);
            expected.push((received.clone(), is_good));
            inputs.push((Input { origin, tag }, Some(Box::new(Recorder { received, room }) as _)));
        }
        let mut collector = Collector::default();
        Engine::new(settings).run_with_sinks(&plan, inputs, &mut collector).unwrap();
        for (data, (received, is_good), answer) in
            itertools::izip!(&contents, expected, collector.answers)
        {
            assert_eq!(Arc::strong_count(&received), 1, "seed {seed}: the sink was not dropped");
            let (written, finished) = &*received.lock().unwrap();
            assert!(answer == obvious(&plan, data).filter(|_| is_good), "seed {seed}");
            assert_eq!(*finished, is_good.then_some(data.len() as u64), "seed {seed}");
            assert!(data.starts_with(written) && (!is_good || written.len() == data.len()));
        }
    }
}

#[test]
fn a_full_sink_ends_the_reading_and_gives_its_own_error() {
    let sink = Box::new(Recorder { received: Received::default(), room: 100 });
    let input = Input { origin: failures::hooked(1 << 60, false, |_| ()), tag: () };
    let mut check = |(), outcome| {
        assert!(matches!(outcome, Outcome::Failed(it) if it.kind() == io::ErrorKind::StorageFull));
        Ok(())
    };
    Engine::default().run_with_sinks(&md5(), [(input, Some(sink as _))], &mut check).unwrap();
}
