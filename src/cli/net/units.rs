//! Reads sizes, rates and times with their units, and prints times.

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
const TIMES: [(&str, f64); 7] = [
    ("ps", 1e-3),
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("μs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
];

/// The number before one of `units`, times that unit's worth.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let read = |&(unit, worth): &(&str, f64)| {
        Some(text.trim().strip_suffix(unit)?.trim().parse::<f64>().ok()? * worth)
    };
    units
        .iter()
        .find_map(read)
        .filter(|amount| (0.0..1e18).contains(amount))
}

pub fn bytes(text: &str) -> Result<u64, String> {
    let bytes = quantity(text.trim().trim_end_matches('B'), &PREFIXES);
    let whole = bytes.filter(|&bytes| bytes >= 1.0 && (bytes - bytes.round()).abs() < 1e-6);
    whole
        .map(|bytes| bytes.round() as u64)
        .ok_or_else(|| "write a whole number of bytes from 1, as in `20` or `4KiB`".to_owned())
}

/// In Gbit/s, which is bits a nanosecond.
pub fn rate(text: &str) -> Result<f64, String> {
    let units = [
        ("B/s", 8.0),
        ("Bps", 8.0),
        ("bit/s", 1.0),
        ("b/s", 1.0),
        ("bps", 1.0),
    ];
    let read = |(unit, bits): (&str, f64)| {
        Some(quantity(text.trim().strip_suffix(unit)?, &PREFIXES)? * bits)
    };
    let bits = units.into_iter().find_map(read).filter(|&bits| bits >= 1.0);
    bits.map(|bits| bits / 1e9)
        .ok_or_else(|| "write a rate with its unit, as in `20MB/s` or `10Gbit/s`".to_owned())
}

pub fn nanoseconds(text: &str) -> Result<f64, String> {
    quantity(text, &TIMES)
        .ok_or_else(|| "write a time with its unit, as in `250ns` or `1.5us`".to_owned())
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn describe_time(nanoseconds: f64) -> String {
    let units = [("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    let (unit, worth) = units
        .into_iter()
        .find(|&(_, worth)| nanoseconds >= worth)
        .unwrap_or(("ns", 1.0));
    format!("{} {unit}", (nanoseconds / worth * 1e3).round() / 1e3)
}
