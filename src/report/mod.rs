//! Prints the events of any job in any format, and decides nothing.
//!
//! Each kind of result describes itself once, in `results/`. A format sees only those
//! descriptions, so a new one is a file beside `json.rs` and a line in `formats.rs`.

mod csv;
mod describe;
mod earlier;
mod formats;
mod github;
mod html;
mod json;
mod junit;
mod premis;
mod printer;
mod results;
mod text;

pub use earlier::is_earlier_report;
pub use formats::{FORMATS, ReportFormat};
pub use printer::Printer;
