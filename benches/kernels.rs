//! Each kernel beside its scalar crate, on bytes that are in the cache.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use deepsum::internals::{Digests, Exact, Hasher, Kernels, digest_many, update_many};

/// A read for one lane, short enough that all stay in L2, and staggered as the engine's are.
const READ: usize = 16 << 10;
const STRIDE: usize = READ + 320;
/// Between them, these fill every kernel exactly.
const STREAM_COUNTS: [usize; 8] = [1, 2, 3, 4, 8, 16, 24, 32];
/// One digest for each compression function.
const WITH_LANES: [Exact; 7] = {
    use Exact::*;
    [Md5, Sha1, Sha256, Sha512, Sha3_256, Ripemd160, Blake2b]
};

fn random_bytes(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

/// Every backend that this CPU has for a digest with lanes, the scalar crate first.
fn backends(exact: Exact) -> impl Iterator<Item = (&'static str, Kernels)> {
    let with = move |name| (name, Kernels::detect().with(exact, name).unwrap());
    Kernels::choices(exact).into_iter().map(with)
}

fn lanes(criterion: &mut Criterion) {
    let bytes = random_bytes(33 * STRIDE);
    let bytes = &bytes[bytes.as_ptr().align_offset(64)..];
    for exact in WITH_LANES {
        let mut group = criterion.benchmark_group(format!("lanes/{}", exact.name()));
        for (name, kernels) in backends(exact) {
            let widest = kernels.lanes(exact.into());
            for count in STREAM_COUNTS.into_iter().filter(|&count| count <= widest) {
                let mut hashers: Vec<_> =
                    (0..count).map(|_| Hasher::new(exact.into(), kernels)).collect();
                let reads = bytes.chunks_exact(STRIDE).map(|slot| &slot[..READ]);
                let mut streams: Vec<_> = hashers.iter_mut().zip(reads).collect();
                group.throughput(Throughput::BytesDecimal((count * READ) as u64));
                group.bench_function(BenchmarkId::new(name, count), |bencher| {
                    bencher.iter(|| update_many(black_box(&mut streams)));
                });
            }
        }
    }
}

/// Whole messages of unequal lengths, padding included.
fn small_files(criterion: &mut Criterion) {
    let bytes = random_bytes(96 * 4000);
    let messages: Vec<_> =
        bytes.chunks(4000).enumerate().map(|(index, slot)| &slot[..100 + 40 * index]).collect();
    let total = messages.iter().map(|message| message.len() as u64).sum();
    for exact in WITH_LANES {
        let mut group = criterion.benchmark_group(format!("small-files/{}", exact.name()));
        group.throughput(Throughput::BytesDecimal(total));
        for (name, kernels) in backends(exact) {
            group.bench_function(name, |bencher| {
                bencher.iter(|| {
                    let mut rows = vec![Digests::default(); messages.len()];
                    digest_many(exact.into(), kernels, &messages, &mut rows);
                    rows
                });
            });
        }
    }
}

fn one_stream(criterion: &mut Criterion) {
    let bytes = random_bytes(256 << 10);
    let (scalar, best) = (Kernels::named("scalar").unwrap(), Kernels::detect());
    for exact in Exact::ALL.iter().copied() {
        let mut group = criterion.benchmark_group(format!("one-stream/{}", exact.name()));
        group.throughput(Throughput::BytesDecimal(bytes.len() as u64));
        let differs = best.describe(exact.into()) != scalar.describe(exact.into());
        for (name, kernels) in
            [("crate", scalar)].into_iter().chain(differs.then_some(("ours", best)))
        {
            let mut hasher = Hasher::new(exact.into(), kernels);
            group.bench_function(name, |bencher| bencher.iter(|| hasher.update(black_box(&bytes))));
        }
    }
}

criterion_group! {
    name = kernels;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20);
    targets = lanes, small_files, one_stream
}
criterion_main!(kernels);
