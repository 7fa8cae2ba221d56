//! Sizes as people type them.

const UNITS: [char; 7] = ['b', 'k', 'm', 'g', 't', 'p', 'e'];

/// Reads a whole number with an optional unit in powers of 1024: `512`, `64k`, `1MB`, `2GiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let lower = text.to_ascii_lowercase();
    let (digits, unit) = lower.split_at(lower.bytes().take_while(u8::is_ascii_digit).count());
    let power = match unit {
        "" | "b" => Some(0),
        _ => (1..UNITS.len())
            .find(|&power| matches!(unit.strip_prefix(UNITS[power]), Some("" | "b" | "ib"))),
    };
    let Some(power) = power.filter(|_| !digits.is_empty()) else {
        return Err(
            "give a whole number and at most one unit of b, k, m, g, t, p or e, such as 64k".into(),
        );
    };
    (digits.parse::<u64>().ok())
        .and_then(|count| count.checked_mul(1 << (10 * power)))
        .ok_or_else(|| "the size must be under 16 EiB".into())
}

/// The shortest text that [`parse_size`] reads as `size`.
pub fn size_with_unit(size: u64) -> String {
    match size.trailing_zeros() as usize / 10 {
        power if power == 0 || size == 0 => size.to_string(),
        power => format!("{}{}", size >> (10 * power), UNITS[power]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_powers_of_1024() {
        for (text, size) in
            [("0", 0), ("512b", 512), ("1kb", 1024), ("3M", 3 << 20), ("2GiB", 2 << 30)]
        {
            assert_eq!(parse_size(text), Ok(size));
            assert_eq!(parse_size(&size_with_unit(size)), Ok(size));
        }
        for text in ["", "k", "-1", "1.5k", "1x", "1 k", "16e", "1bb", "99999999999999999999"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
