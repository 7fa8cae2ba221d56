//! `bench`, `bench calibrate` and the settings that it saves.

#[path = "../support/mod.rs"]
mod support;

use std::fs;

use deepsum::internals::{Exact, Kernels};
use support::{Ran, Scratch};

const SETTINGS: &str = "config/deepsum/settings.toml";

fn evidence() -> Scratch {
    let scratch = Scratch::new();
    for number in 0..12 {
        scratch.write(format!("evidence/{number}"), vec![number; 60 << number]);
    }
    scratch
}

/// Runs deepsum with its settings in the file `settings`.
fn run(scratch: &Scratch, settings: &str, arguments: &str) -> Ran {
    let mut command = scratch.command("deepsum");
    Ran::of(command.env("DEEPSUM_CONFIG", settings).args(arguments.split(' ')))
}

#[test]
fn bench_gives_each_algorithm_a_kernel_two_speeds_and_two_times() {
    let text = Scratch::new().run("deepsum bench").exits(0).text();
    assert!(text.contains("1 TiB"), "{text}");
    for name in ["md5", "sha256", "whirlpool", "sha3-512", "blake3", "blk-sha256", "ssdeep"] {
        let row = text.lines().find(|row| row.starts_with(&format!("{name} "))).expect(name);
        let figures = row.split_whitespace().filter(|word| word.parse::<f64>().is_ok());
        assert_eq!((figures.count(), row.matches("MB/s").count()), (4, 2), "{row}");
    }
}

#[test]
fn bench_obeys_the_choice_of_algorithms_and_kernels() {
    let scratch = Scratch::new();
    let bench = |simd| {
        Ran::of(scratch.command("deepsum").env("DEEPSUM_SIMD", simd).args(["bench", "-c", "md5"]))
    };
    let text = bench("scalar").exits(0).text();
    assert!(text.contains("md5        scalar ") && !text.contains("sha256"), "{text}");
    bench("mmx").exits(2).mentions("choose from scalar");
}

#[test]
fn saved_settings_are_used_unless_damaged_or_foreign_and_never_change_output() {
    let scratch = evidence();
    let hash = || run(&scratch, SETTINGS, "-rl -c md5,sha1,sha256 --stats evidence").exits(0);
    let expected = hash().mentions("built-in defaults").lines();

    let shown = run(&scratch, SETTINGS, "bench calibrate evidence").exits(0).text();
    for words in ["parallel_threshold_bytes", "read_size_bytes", "md5_kernel", "MB/s", SETTINGS] {
        assert!(shown.contains(words), "{shown}");
    }
    assert_eq!(fs::read_dir(scratch.path("evidence")).unwrap().count(), 12);
    let saved = String::from_utf8(scratch.read(SETTINGS)).unwrap();
    assert!(saved.contains("parallel_threshold_bytes = 65536\n"), "twelve files prove nothing");
    for exact in [Exact::Md5, Exact::Sha1, Exact::Sha256, Exact::Sha512, Exact::Blake2b] {
        let default = Kernels::detect().choice(exact).unwrap();
        assert!(saved.contains(&format!("{}_kernel = \"{default}\"\n", exact.name())), "{saved}");
    }

    let edited = saved.replace("threshold_bytes = 65536", "threshold_bytes = 1000");
    scratch.write(SETTINGS, &edited);
    let ran = hash().mentions("parallel_threshold_bytes 1000").mentions(SETTINGS);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!(ran.lines(), expected);
    run(&scratch, SETTINGS, "--parallel-threshold 7 --stats evidence/0")
        .mentions("parallel_threshold_bytes 7");

    scratch.write(SETTINGS, "parallel_threshold_bytes = 2000");
    let ran = hash().mentions("parallel_threshold_bytes 2000, read size 65536");
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);

    for (text, words) in [
        (edited.replace("cpu = \"", "cpu = \"Z80 "), "another CPU"),
        (edited[..edited.len() - 9].into(), "line 13"),
        ("\0\u{1}binary".into(), "line 1"),
    ] {
        scratch.write(SETTINGS, text);
        let ran = hash().mentions("warning").mentions(words);
        assert_eq!(ran.mentions("parallel_threshold_bytes 65536").lines(), expected);
    }
}

#[test]
fn calibration_without_a_folder_leaves_only_its_settings() {
    let scratch = Scratch::new();
    let mut command = scratch.command("deepsum");
    command.envs(["TMPDIR", "TMP"].map(|name| (name, scratch.root())));
    Ran::of(command.env("DEEPSUM_CONFIG", "saved").args(["bench", "calibrate"])).exits(0);
    let left = fs::read_dir(scratch.root()).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), ["saved"]);
}

#[test]
fn calibration_refuses_to_save_inside_the_folder() {
    let scratch = evidence();
    let mut targets =
        vec!["evidence/settings", "evidence/new/settings", "new/../evidence/settings"];
    if cfg!(unix) {
        #[cfg(unix)]
        std::os::unix::fs::symlink("evidence/settings", scratch.path("link")).unwrap();
        targets.push("link");
    }
    for target in targets {
        run(&scratch, target, "bench calibrate evidence").exits(2).mentions("DEEPSUM_CONFIG");
    }
    assert_eq!(fs::read_dir(scratch.path("evidence")).unwrap().count(), 12);
}

#[test]
fn calibration_needs_files() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("empty")).unwrap();
    run(&scratch, SETTINGS, "bench calibrate empty").exits(2).mentions("no files");
    run(&scratch, SETTINGS, "bench calibrate absent").exits(2).mentions("absent");
    assert!(!scratch.path("config").exists());
}
