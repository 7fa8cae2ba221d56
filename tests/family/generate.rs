//! Help, and `generate`.

use std::env::consts::EXE_SUFFIX;

use crate::*;

#[test]
fn help_starts_from_examples_and_fits_a_screen() {
    for program in ["deepsum", "hashdeep", "md5deep", "whirlpooldeep"] {
        let help = Scratch::new().run(&format!("{program} -h")).exits(0).text();
        assert!(help.lines().count() <= 36 && help.lines().all(|line| line.len() <= 80), "{help}");
        let first = if program == "deepsum" { "hash DIR" } else { "-r DIR" };
        assert!(help.lines().nth(3).unwrap().starts_with(&format!("  {program} {first}")));
        let full = Scratch::new().run(&format!("{program} -hh")).exits(0).text();
        assert!(full.contains("Hash each file in pieces"));
    }
}

#[test]
fn the_family_names_report_the_version_that_they_follow() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("hashdeep -V").exits(0).text(), "4.4\n");
    assert_eq!(scratch.run("md5deep -v").exits(0).text(), "4.4\n");
    let own = format!("deepsum {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(scratch.run("md5deep --version").exits(0).text(), own);
}

#[test]
fn the_manual_and_completions_cover_flags_and_commands() {
    for kind in ["man", "bash", "zsh", "fish", "powershell"] {
        let text = Scratch::new().run(&format!("deepsum generate {kind}")).exits(0).text();
        for word in ["exclude", "readers", "merge", "force"] {
            assert!(text.contains(word), "{kind} lacks {word}");
        }
        assert!(kind != "man" || text.contains("Hash each file in pieces"));
    }
}

#[test]
fn the_manual_has_each_commands_usage_and_examples() {
    let text = Scratch::new().run("deepsum generate man").exits(0).text().replace("\\-", "-");
    assert!(text.starts_with(".TH DEEPSUM 1 \"\" \"deepsum "));
    for words in ["deepsum merge [OPTIONS] <SHARE>...", "deepsum --shard 1/2", "first 512 bytes"] {
        assert!(text.contains(words), "the manual lacks {words}");
    }
    for heading in ["DESCRIPTION", "\"EXIT STATUS\"", "FILES"] {
        assert!(text.contains(&format!("\n.SH {heading}\n")), "the manual lacks {heading}");
    }
}

#[test]
fn the_manual_describes_every_option_and_a_shared_one_once() {
    let scratch = Scratch::new();
    let text = scratch.run("deepsum generate man").exits(0).text().replace("\\-", "-");
    for help in ["Hash each file in pieces", "Leave out what matches", "Hashing threads"] {
        assert_eq!(text.matches(help).count(), 1, "{help}");
    }
    // hashdeep's -M has the same help as md5deep's, but takes no list.
    assert_eq!(text.matches("As -m, with digests").count(), 2);
    for verb in ["hash", "check", "audit", "update", "diff", "copy", "triage", "compare", "index"] {
        let heading = format!("\n.SH \"DEEPSUM {}\"\n", verb.to_uppercase());
        let section = text.split_once(&heading).unwrap().1.split("\n.SH ").next().unwrap();
        let help = scratch.run(&format!("deepsum {verb} --help")).exits(0).text();
        // Options are indented by 2 or 6, and their descriptions by more.
        let lines = help.lines().filter(|it| it.starts_with("  -") || it.starts_with("      --"));
        let flags = lines.filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
        let flags: Vec<_> = flags.map(|flag| flag.trim_end_matches('.')).collect();
        assert!(flags.contains(&"--format"), "{help}");
        for flag in flags.into_iter().filter(|&flag| flag != "--help") {
            assert!(section.contains(flag), "{verb} lacks {flag}");
            assert!(text.contains(&format!("\\fB{flag}\\fR")), "nothing describes {flag}");
        }
    }
}

#[test]
fn links_answer_to_their_names_and_replace_nothing() {
    let scratch = sample();
    let link = format!("bin/md5deep{EXE_SUFFIX}");
    scratch.write(&link, "another program");
    scratch.run("deepsum generate links bin").exits(2).mentions("--force");
    assert_eq!(std::fs::read_dir(scratch.path("bin")).unwrap().count(), 1);
    scratch.run("deepsum generate links --force bin").exits(0);
    assert_eq!(std::fs::read_dir(scratch.path("bin")).unwrap().count(), 6);
    if std::env::var_os("DEEPSUM_TEST_RUNNER").is_none() {
        let mut md5deep = std::process::Command::new(scratch.path(link));
        assert_eq!(
            Ran::of(md5deep.arg("-b").arg(scratch.path("a"))).lines(),
            [format!("{A_MD5}  a")]
        );
    }
}
