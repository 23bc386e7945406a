//! Reads sizes, rates and times with their units, and prints times.
//!
//! Each table gives the spellings of some units, and how many of the base unit each one is.

const PREFIXES: [(&str, f64); 9] = [
    ("", 1.0),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
];
/// In bits a second.
const RATES: [(&str, f64); 5] = [
    ("B/s", 8.0),
    ("Bps", 8.0),
    ("bit/s", 1.0),
    ("b/s", 1.0),
    ("bps", 1.0),
];
/// In nanoseconds. Unicode has both a micro sign and a Greek mu, which look alike.
const TIMES: [(&str, f64); 7] = [
    ("ps", 1e-3),
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("μs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
];
/// In nanoseconds, from the largest.
const PRINTED_TIMES: [(&str, f64); 3] = [("s", 1e9), ("ms", 1e6), ("µs", 1e3)];

/// Fewer bytes than this can be counted in bits, in 64 bits.
const MAX_AMOUNT: f64 = 1e18;

/// Reads a number that is followed by one of `units`, and returns it in the base unit.
fn parse_amount(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let read_with = |&(unit, scale): &(&str, f64)| {
        let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
        Some(number * scale)
    };
    let amount = units.iter().find_map(read_with)?;
    (0.0..MAX_AMOUNT).contains(&amount).then_some(amount)
}

pub fn parse_bytes(text: &str) -> Result<u64, String> {
    // A size such as `1.1kB` is whole, but its product in floating point is not exactly so.
    let is_whole = |bytes: f64| (bytes - bytes.round()).abs() < 1e-6;
    match parse_amount(text.trim().trim_end_matches('B'), &PREFIXES) {
        Some(bytes) if bytes >= 1.0 && is_whole(bytes) => Ok(bytes.round() as u64),
        _ => Err("write a whole number of bytes from 1, as in `20` or `4KiB`".to_owned()),
    }
}

pub fn parse_gbit_per_s(text: &str) -> Result<f64, String> {
    let read_with = |(unit, scale): (&str, f64)| {
        let amount = parse_amount(text.trim().strip_suffix(unit)?, &PREFIXES)?;
        Some(amount * scale)
    };
    match RATES.into_iter().find_map(read_with) {
        Some(bits_per_s) if bits_per_s >= 1.0 => Ok(bits_per_s / 1e9),
        _ => Err("write a rate with its unit, as in `20MB/s` or `10Gbit/s`".to_owned()),
    }
}

pub fn parse_nanoseconds(text: &str) -> Result<f64, String> {
    parse_amount(text, &TIMES)
        .ok_or_else(|| "write a time with its unit, as in `250ns` or `1.5us`".to_owned())
}

/// Writes a count with its noun, as in `1 byte` or `20 bytes`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// Writes a time in the largest unit that it reaches, with up to three decimals.
pub fn describe_time(nanoseconds: f64) -> String {
    let (unit, scale) = PRINTED_TIMES
        .into_iter()
        .find(|&(_, scale)| nanoseconds >= scale)
        .unwrap_or(("ns", 1.0));
    let rounded = (nanoseconds / scale * 1e3).round() / 1e3;
    format!("{rounded} {unit}")
}
