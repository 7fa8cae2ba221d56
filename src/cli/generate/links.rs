//! Makes this program answer to the family's names.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::cli::coreutils::PROGRAMS;
use crate::cli::hashdeep::Personality;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::sys;

/// Without `force`, makes no link if any would replace another program.
pub fn make(folder: &Path, with_coreutils: bool, force: bool) -> Result<()> {
    let program = env::current_exe().map_err(Error::at(Path::new("deepsum")))?;
    let id = |path: &Path| sys::stat(path, true).ok().map(|stat| stat.id);
    let coreutils = PROGRAMS.iter().filter(|_| with_coreutils).map(|it| it.name.to_owned());
    let names = Personality::family().map(Personality::name).chain(coreutils);
    let links = names.map(|name| folder.join(name + env::consts::EXE_SUFFIX));
    let is_done = |link: &Path| id(link) == id(&program) || (!force && is_copy(link, &program));
    let links: Vec<PathBuf> = links.filter(|link| !is_done(link)).collect();
    // A link that leads nowhere holds nothing to lose.
    if let Some(taken) = links.iter().find(|link| !force && link.exists()) {
        let taken = names::shown(taken);
        return Err(Error::Refused(format!(
            "{taken} exists; choose another folder, or add --force"
        )));
    }
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let is_beside = program.parent().and_then(id) == id(folder);
    for link in &links {
        if link.symlink_metadata().is_ok() {
            fs::remove_file(link).map_err(Error::at(link))?;
        }
        point(link, &program, is_beside).map_err(|error| {
            let (link, why) = (names::shown(link), describe(&error));
            Error::Refused(format!("cannot make the link {link}: {why}; FAT and exFAT have none"))
        })?;
    }
    Ok(())
}

fn is_copy(path: &Path, program: &Path) -> bool {
    let length = |path: &Path| path.metadata().ok().map(|found| found.len());
    length(path) == length(program)
        && fs::read(path).is_ok_and(|bytes| fs::read(program).is_ok_and(|own| bytes == own))
}

/// A link beside the program is relative, so that the folder can be moved.
#[cfg(unix)]
fn point(link: &Path, program: &Path, is_beside: bool) -> io::Result<()> {
    let name = program.file_name().filter(|_| is_beside);
    std::os::unix::fs::symlink(name.unwrap_or(program.as_os_str()), link)
}

/// Symbolic links need a privilege on Windows, and hard links a single volume.
#[cfg(not(unix))]
fn point(link: &Path, program: &Path, _is_beside: bool) -> io::Result<()> {
    fs::hard_link(program, link).or_else(|_| fs::copy(program, link).map(drop))
}
