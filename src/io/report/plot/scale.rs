//! Chooses the range and the ticks of an axis, and whether it is logarithmic.
//!
//! Invariant: a scale has at least one tick, and its ticks span all of its values, up to rounding.

/// A linear axis has about so many steps at most.
const MAX_LINEAR_STEPS: f64 = 7.0;
const MAX_LOGARITHMIC_TICKS: usize = 11;
/// Values whose largest is less than so many times the smallest never get a logarithmic axis.
const LEAST_LOGARITHMIC_RATIO: f64 = 4.0;
/// Beyond this ratio they always do.
const MOST_LINEAR_RATIO: f64 = 100.0;
/// Values that differ by less than this fraction count as one, since no ticks fit between them.
const ROUNDING_ERROR: f64 = 1e-13;

pub struct Scale {
    pub is_logarithmic: bool,
    /// In ascending order.
    pub ticks: Vec<Tick>,
}

pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Scale {
    pub fn of_categories(labels: &[String]) -> Scale {
        let tick = |(index, label): (usize, &String)| Tick {
            value: index as f64,
            label: label.clone(),
        };
        Scale {
            is_logarithmic: false,
            ticks: labels.iter().enumerate().map(tick).collect(),
        }
    }

    pub fn of_numbers(mut values: Vec<f64>) -> Scale {
        if values.is_empty() {
            values = vec![0.0, 1.0];
        }
        values.sort_by(f64::total_cmp);
        values.dedup();
        let is_logarithmic = calls_for_logarithm(&values);
        let ticks = if is_logarithmic {
            logarithmic_ticks(&values)
        } else {
            linear_ticks(&values)
        };
        let tick = |value| Tick {
            value,
            label: write_number(value),
        };
        Scale {
            is_logarithmic,
            ticks: ticks.into_iter().map(tick).collect(),
        }
    }

    /// Returns how far along the axis a value lies: 0 at the first tick, and 1 at the last.
    pub fn fraction(&self, value: f64) -> f64 {
        let distance = |it| {
            if self.is_logarithmic {
                libm::log10(it)
            } else {
                it
            }
        };
        let first = distance(self.ticks[0].value);
        let last = distance(self.ticks[self.ticks.len() - 1].value);
        if first == last {
            return 0.5;
        }
        (distance(value) - first) / (last - first)
    }
}

/// In the functions below, `values` are sorted, distinct, and at least one.
fn extremes(values: &[f64]) -> (f64, f64) {
    (values[0], values[values.len() - 1])
}

/// Between the two ratios, the scale that puts the median nearer to the middle wins.
fn calls_for_logarithm(values: &[f64]) -> bool {
    let (least, most) = extremes(values);
    if least <= 0.0 || most < least * LEAST_LOGARITHMIC_RATIO {
        return false;
    }
    let median = values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]);
    let linear = (median - least) / (most - least);
    let logarithmic = libm::log10(median / least) / libm::log10(most / least);
    most > least * MOST_LINEAR_RATIO || (logarithmic - 0.5).abs() < (linear - 0.5).abs()
}

/// Returns multiples of 1, 2 or 5 times a power of ten. They start at 0 if the values come near it.
fn linear_ticks(values: &[f64]) -> Vec<f64> {
    let (mut least, most) = extremes(values);
    if most - least <= most.abs() * ROUNDING_ERROR {
        return vec![least];
    }
    if least > 0.0 && least < most / 4.0 {
        least = 0.0;
    }
    let mut least_step = (most - least) / MAX_LINEAR_STEPS;
    if values.iter().all(|value| value.fract() == 0.0) {
        least_step = least_step.max(1.0);
    }
    let exponent = decade_of(least_step);
    let is_enough = |&digit: &i64| decimal(digit, exponent) >= least_step;
    let digit = [1, 2, 5].into_iter().find(is_enough).unwrap_or(10);
    let step = decimal(digit, exponent);
    let first = (least / step).floor() as i64;
    let last = (most / step).ceil() as i64;
    (first..=last)
        .map(|it| decimal(it * digit, exponent))
        .collect()
}

/// Returns powers of two if all values are such. Otherwise it returns powers of ten, with 2 and 5
/// times each if there is space for those.
fn logarithmic_ticks(values: &[f64]) -> Vec<f64> {
    let (least, most) = extremes(values);
    let is_power_of_two = |&it: &f64| it == (it as u64) as f64 && (it as u64).is_power_of_two();
    if values.iter().all(is_power_of_two) {
        let exponent_of = |value: f64| (value as u64).ilog2() as i32;
        let exponents = spread(exponent_of(least), exponent_of(most));
        return exponents.map(|it| (1u128 << it) as f64).collect();
    }
    let mut ticks = Vec::new();
    for exponent in decade_of(least) - 1..=decade_of(most) + 1 {
        ticks.extend([1, 2, 5].map(|digit| decimal(digit, exponent)));
    }
    let first = ticks.partition_point(|&tick| tick <= least) - 1;
    let last = ticks.partition_point(|&tick| tick < most);
    if last - first < MAX_LOGARITHMIC_TICKS {
        return ticks[first..=last].to_vec();
    }
    let exponents = spread(decade_of(least), libm::log10(most).ceil() as i32);
    exponents.map(|exponent| decimal(1, exponent)).collect()
}

/// Returns evenly spaced exponents, from `first` until `last` is reached or passed.
fn spread(first: i32, last: i32) -> impl Iterator<Item = i32> {
    let stride = ((last - first) as usize).div_ceil(MAX_LOGARITHMIC_TICKS - 1);
    (first..last + stride as i32).step_by(stride)
}

fn decade_of(value: f64) -> i32 {
    libm::log10(value).floor() as i32
}

/// Returns the float nearest to `digits` × 10^`exponent`, which prints as just those digits.
fn decimal(digits: i64, exponent: i32) -> f64 {
    let text = format!("{digits}e{exponent}");
    text.parse().expect("that is how a float is written")
}

/// Writes a number with commas between its thousands, or with an exponent if it is extreme.
pub fn write_number(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e10).contains(&value.abs()) {
        return format!("{value:e}");
    }
    let mut text = value.abs().to_string();
    let mut group_end = text.find('.').unwrap_or(text.len());
    while group_end > 3 {
        group_end -= 3;
        text.insert(group_end, ',');
    }
    if value < 0.0 {
        text.insert(0, '−');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_logarithmic_where_the_values_call_for_it() {
        let cases: [(&[f64], bool, &str); 10] = [
            (
                &[1.0, 2.0, 4.0, 1000.0],
                true,
                "1 2 5 10 20 50 100 200 500 1,000",
            ),
            (&[16.0, 1.0, 2.0, 4.0], true, "1 2 4 8 16"),
            (&[3.0, 70_000.0], true, "1 10 100 1,000 10,000 100,000"),
            (&[10.0, 40.0, 70.0, 100.0], false, "0 20 40 60 80 100"),
            (
                &[1510.0, 1730.0],
                false,
                "1,500 1,550 1,600 1,650 1,700 1,750",
            ),
            (&[1.0, 2.0], false, "1 2"),
            (&[-0.1, 0.35], false, "−0.1 0 0.1 0.2 0.3 0.4"),
            (&[7.0, 7.0], false, "7"),
            (&[0.1, 0.100_000_000_000_000_02], false, "0.1"),
            (&[], false, "0 1"),
        ];
        for (values, is_logarithmic, labels) in cases {
            let scale = Scale::of_numbers(values.to_vec());
            let found: Vec<&str> = scale.ticks.iter().map(|it| it.label.as_str()).collect();
            assert_eq!(found.join(" "), labels);
            assert_eq!(scale.is_logarithmic, is_logarithmic, "{labels}");
        }
    }

    #[test]
    fn extreme_values_lie_on_their_axis() {
        let two_to_63 = (1u64 << 63) as f64;
        for values in [
            [1e-100, 1e100],
            [-1e100, 1e100],
            [1.0, two_to_63],
            [1e15, 1e15 + 1.0],
        ] {
            let scale = Scale::of_numbers(values.to_vec());
            assert!(scale.ticks.len() <= MAX_LOGARITHMIC_TICKS);
            for value in values {
                assert!((0.0..=1.0).contains(&scale.fraction(value)), "{value}");
            }
        }
    }
}
