//! Finds the Pareto front of points for which less is better on both axes.

use super::data::Position;

/// Returns, from left to right, the points that no other *dominates*. To dominate is to be smaller
/// on one axis and no larger on the other. Equal points count as one.
pub fn front(mut points: Vec<Position>) -> Vec<Position> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut front: Vec<Position> = Vec::new();
    for point in points {
        if front.last().is_none_or(|lowest| point.y < lowest.y) {
            front.push(point);
        }
    }
    front
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_on_one_axis_is_decided_by_the_other() {
        let at = |(x, y): (i32, i32)| Position {
            x: x.into(),
            y: y.into(),
        };
        let points = [
            (5, 2),
            (1, 9),
            (1, 8),
            (3, 4),
            (4, 4),
            (3, 4),
            (4, 7),
            (6, 3),
        ];
        assert_eq!(
            front(points.map(at).into()),
            [(1, 8), (3, 4), (5, 2)].map(at)
        );
    }
}
