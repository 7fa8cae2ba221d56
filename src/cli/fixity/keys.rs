//! `deepsum keygen` and `deepsum sign`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use crate::cli::console::warn;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::fixity::manifest::signature_of;
use crate::fixity::sign::{self, Signer};

/// Make a minisign key pair, overwriting nothing
///
/// The password is asked for on a terminal, and is otherwise the first line of standard input.
#[derive(Debug, clap::Args)]
pub struct Keygen {
    /// Where to write the public key
    #[arg(short, long, value_name = "PUBLIC")]
    public: PathBuf,

    /// Where to write the secret key
    #[arg(short, long, value_name = "SECRET")]
    secret: PathBuf,

    /// Leave the secret key unencrypted
    #[arg(long)]
    no_password: bool,

    /// A label for the secret key's file
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
}

/// Write FILE.minisig, which `audit --pubkey` and `minisign -V` verify
///
/// The password is asked for on a terminal, and is otherwise the first line of standard input.
#[derive(Debug, clap::Args)]
pub struct Sign {
    /// The files to sign
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A secret key from keygen or minisign
    #[arg(short, long, value_name = "SECRET")]
    secret: PathBuf,

    /// A trusted comment, such as the case and the examiner [default: the time and FILE's name]
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,

    /// Fail instead of asking for a password
    #[arg(long)]
    no_password: bool,
}

impl Keygen {
    pub fn run(self) -> Result<()> {
        if self.public == self.secret {
            return Err(Error::Refused("the two keys need a file each".into()));
        }
        let password = || if self.no_password { Ok(None) } else { new_password().map(Some) };
        sign::generate(&self.public, &self.secret, self.comment.as_deref(), password)
    }
}

impl Sign {
    pub fn run(self) -> Result<()> {
        let name = names::shown(&self.secret);
        let signer = Signer::open(&self.secret, || {
            let password = if self.no_password { None } else { ask("Password: ")? };
            let advice = "type it at a terminal, or give it on standard input";
            password.ok_or_else(|| Error::Refused(format!("{name} has a password; {advice}")))
        })?;
        for file in &self.files {
            let signature = signature_of(file);
            let was_signed = signature.exists();
            signer.sign(file, self.comment.as_deref())?;
            if was_signed {
                warn(format!("replaced the earlier signature in {}", names::shown(&signature)));
            }
        }
        Ok(())
    }
}

fn new_password() -> Result<String> {
    let Some(password) = ask("Password: ")?.filter(|password| !password.is_empty()) else {
        return Err(Error::Refused(
            "give a password, or --no-password for a key without one".into(),
        ));
    };
    if io::stdin().is_terminal() && ask("Password again: ")?.as_ref() != Some(&password) {
        return Err(Error::Refused("the passwords differ".into()));
    }
    Ok(password)
}

/// `None` at the end of standard input.
fn ask(prompt: &str) -> Result<Option<String>> {
    let answer = match io::stdin().is_terminal() {
        true => Some(rpassword::prompt_password(prompt)),
        false => io::stdin().lines().next(),
    };
    let refuse = |error| Error::Refused(format!("cannot read a password: {}", describe(&error)));
    answer.transpose().map_err(refuse)
}
